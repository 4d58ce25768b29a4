#include "machine/worker_pool.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "machine/driver_worker.hpp"
#include "machine/probe.hpp"
#include "platform/process.hpp"
#include "rules/load.hpp"

namespace cuvet::machine {
namespace {

// A context on an H100 takes a little over half of this.
constexpr uint64_t kGpuBytesPerWorker = 1 * kGiB;

platform::Worker start_loader(const platform::Descriptor& modules, int ordinal, bool probe_only) {
  Environment environment = platform::current_environment();
  environment["CUDA_DISABLE_PTX_JIT"] = probe_only ? "1" : "0";
  platform::Worker loader =
      start_driver_worker(probe_only ? worker::Task::load_without_log : worker::Task::load,
                          std::move(environment), &modules);
  loader.channel.send(std::to_string(ordinal));
  return loader;
}

}  // namespace

// All are killed before any is waited for.
WorkerPool::~WorkerPool() {
  for (const Worker& worker : workers_) worker.link.process.kill();
}

// Giving back a context takes a while, and nobody needs to wait for that.
void WorkerPool::dismiss(Worker& worker) {
  worker.link.process.kill();
  dismissed_.push_back(std::move(worker.link.process));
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
    workers_.push_back({.link = start_loader(modules_, jobs_.front().ordinal, options_.probe_only),
                        .since = std::chrono::steady_clock::now()});
    most_workers_ = std::max(most_workers_, workers_.size());
  }
}

bool WorkerPool::attend(Worker& worker, const std::function<void(size_t, LoadOutcome)>& on_done) {
  const auto now = std::chrono::steady_clock::now();
  const double seconds = std::chrono::duration<double>(now - worker.since).count();
  const auto message = worker.link.channel.receive(now);
  const bool answered = message.has_value();
  const bool silent = !answered && !worker.link.channel.closed();
  if (silent && now - worker.since < (worker.ready ? options_.job_timeout : 2 * driver_timeout()))
    return true;
  const auto reply = worker::LoadReply::parse(message.value_or(""));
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
    const std::string ending = worker.link.process.end().ending();
    on_done(worker.job.value(),
            {-1, "its worker " + (silent ? "did not finish in time" : ending), seconds});
    return false;
  }
  if (!any_ready_)
    options_.workers =
        std::min<size_t>(options_.workers, 1 + reply.free_gpu_bytes / kGpuBytesPerWorker);
  any_ready_ = worker.ready = true;
  if (worker.job)
    on_done(*std::exchange(worker.job, std::nullopt), {reply.error, reply.log, seconds});
  if (next_ == jobs_.size()) {
    dismiss(worker);
    return false;
  }
  worker.link.channel.send(jobs_[next_].message());
  worker.job = next_++;
  worker.since = now;
  return true;
}

void WorkerPool::run(const std::function<void(size_t, LoadOutcome)>& on_done,
                     const std::function<void(size_t)>& on_tick) {
  while (next_ < jobs_.size() ||
         std::ranges::any_of(workers_, [](const Worker& w) { return w.job.has_value(); })) {
    grow();
    std::vector<const platform::Channel*> channels;
    for (const Worker& worker : workers_) channels.push_back(&worker.link.channel);
    platform::Channel::wait_for_any(channels, std::chrono::milliseconds(200));
    for (auto it = workers_.begin(); it != workers_.end();)
      it = attend(*it, on_done) ? std::next(it) : workers_.erase(it);
    on_tick(jobs_.size() - next_);
  }
}

}  // namespace cuvet::machine
