#include "machine/worker_pool.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "driver/api.hpp"
#include "machine/probe.hpp"
#include "platform/process.hpp"
#include "rules/load.hpp"

namespace cuvet::machine {
namespace {

// A context on an H100 takes a little over half of this.
constexpr uint64_t kGpuBytesPerWorker = 1 * kGiB;

// A worker sends one when it is ready, and one for each job.
struct Reply {
  int error = 0;
  uint64_t free_gpu_bytes = 0;
  std::array<char, 4096> log{};
};

[[noreturn]] void serve(int socket, const std::vector<LoadJob>& jobs, bool probe_only) {
  setenv("CUDA_DISABLE_PTX_JIT", probe_only ? "1" : "0", 1);
  const driver::DriverApi api = driver::open_driver();
  const auto enter = [&](int ordinal) {
    int device = 0;
    void* context = nullptr;
    driver::CuResult result = api.device_get(&device, ordinal);
    if (result == 0) result = api.primary_context_retain(&context, device);
    return result == 0 ? api.context_set_current(context) : result;
  };
  Reply reply{api.missing.empty() ? api.init(0) : cuda_error::kInsufficientDriver};
  if (reply.error == 0) reply.error = enter(jobs.front().ordinal);
  if (size_t total = 0; reply.error == 0) api.memory_info(&reply.free_gpu_bytes, &total);
  for (size_t index = 0;
       send(socket, &reply, sizeof(reply), 0) > 0 && recv(socket, &index, sizeof(index), 0) > 0;) {
    reply = {enter(jobs[index].ordinal)};
    // With no options, as the runtime loads it: options are part of the cache's key.
    void* module = nullptr;
    if (reply.error == 0)
      reply.error = api.module_load(&module, jobs[index].bytes, 0, nullptr, nullptr);
    if (reply.error == 0) api.module_unload(module);
    if (reply.error != 0 && !probe_only)
      driver::load_with_log(api, jobs[index].bytes)
          .log.copy(reply.log.data(), reply.log.size() - 1);
  }
  _exit(0);
}

}  // namespace

WorkerPool::~WorkerPool() {
  for (Worker& worker : workers_) dismiss(worker);
  for (const int pid : dismissed_) platform::end_child(pid);
}

std::string WorkerPool::dismiss(Worker& worker) {
  kill(worker.pid, SIGKILL);
  if (worker.job) return platform::end_child(worker.pid).ending();
  dismissed_.push_back(worker.pid);  // giving back a context takes a while; nobody needs to wait
  return {};
}

void WorkerPool::start_early() {
  if (most_workers_ == 0) grow();
}

// The driver makes contexts one at a time. The first worker has the largest module, which bounds
// the whole run, so it is not made to queue with the others.
void WorkerPool::grow() {
  for (;;) {
    const auto starting = static_cast<size_t>(std::ranges::count(workers_, false, &Worker::ready));
    if (workers_.size() >= options_.workers || next_ + starting >= jobs_.size() ||
        starting >= (any_ready_ ? 3U : 1U))
      return;
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw_io("make", "a socket");
    platform::Descriptor ours(ends[0]);
    const platform::Descriptor theirs(ends[1]);
    const int pid = platform::start_child([&] { serve(theirs.get(), jobs_, options_.probe_only); });
    workers_.push_back(
        {pid, std::move(ours), false, std::nullopt, std::chrono::steady_clock::now()});
    most_workers_ = std::max(most_workers_, workers_.size());
  }
}

bool WorkerPool::attend(Worker& worker, const std::function<void(size_t, LoadOutcome)>& on_done) {
  const auto now = std::chrono::steady_clock::now();
  const double seconds = std::chrono::duration<double>(now - worker.since).count();
  Reply reply;
  const ssize_t count = recv(worker.socket.get(), &reply, sizeof(reply), MSG_DONTWAIT);
  const bool silent = count < 0 && (errno == EAGAIN || errno == EINTR);
  if (silent && now - worker.since < (worker.ready ? options_.job_timeout : 2 * driver_timeout()))
    return true;
  const bool answered = count == sizeof(reply);
  if (!worker.ready && (!answered || reply.error != 0)) {
    dismiss(worker);
    if (workers_.size() == 1) {
      workers_.clear();
      throw Error(format("a worker could not use the GPU: {}",
                         answered ? rules::describe_cuda_error(reply.error)
                                  : "the driver crashed or did not answer"));
    }
    options_.workers = workers_.size() - 1;  // most likely the GPU is full
    return false;
  }
  if (!answered) {
    const std::string ending = dismiss(worker);
    on_done(worker.job.value(),
            {-1, "its worker " + (silent ? "did not finish in time" : ending), seconds});
    return false;
  }
  if (!any_ready_)
    options_.workers =
        std::min<size_t>(options_.workers, 1 + reply.free_gpu_bytes / kGpuBytesPerWorker);
  any_ready_ = worker.ready = true;
  if (worker.job)
    on_done(*std::exchange(worker.job, std::nullopt), {reply.error, reply.log.data(), seconds});
  if (next_ == jobs_.size()) {
    dismiss(worker);
    return false;
  }
  send(worker.socket.get(), &next_, sizeof(next_), MSG_NOSIGNAL);
  worker.job = next_++;
  worker.since = now;
  return true;
}

void WorkerPool::run(const std::function<void(size_t, LoadOutcome)>& on_done,
                     const std::function<void(size_t)>& on_tick) {
  while (next_ < jobs_.size() ||
         std::ranges::any_of(workers_, [](const Worker& w) { return w.job.has_value(); })) {
    grow();
    std::vector<pollfd> sockets;
    for (const Worker& worker : workers_) sockets.push_back({worker.socket.get(), POLLIN, 0});
    poll(sockets.data(), sockets.size(), 200);
    for (auto it = workers_.begin(); it != workers_.end();)
      it = attend(*it, on_done) ? std::next(it) : workers_.erase(it);
    on_tick(jobs_.size() - next_);
  }
}

}  // namespace cuvet::machine
