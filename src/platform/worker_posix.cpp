#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/posix.hpp"
#include "platform/worker.hpp"

namespace cuvet::platform {
namespace {

constexpr std::string_view kGreeting = "started";
constexpr std::chrono::seconds kStartTimeout{60};
constexpr unsigned kExecutableMemory = 0x10;  // MFD_EXEC, which kernels before 6.3 refuse

Child run_or_throw(const posix::SpawnPlan& plan, std::string_view place) {
  for (int attempt = 0;; ++attempt) {
    posix::Spawned spawned = posix::spawn(plan);
    if (spawned.error == 0) return std::move(spawned.child);
    // A child of another thread may still hold the file open for writing.
    if (spawned.error != ETXTBSY || attempt == 50) throw_io("run", place, spawned.error);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

// Needs no writable disk, and leaves nothing behind.
Child run_from_memory(const WorkerPlan& worker, posix::SpawnPlan plan) {
  constexpr std::string_view kPlace = "a program in memory";
  int fd = ::memfd_create(worker.name.c_str(), MFD_CLOEXEC | kExecutableMemory);
  if (fd < 0 && errno == EINVAL) fd = ::memfd_create(worker.name.c_str(), MFD_CLOEXEC);
  const Descriptor file(fd);
  if (!file) throw_io("create", kPlace);
  write_all(file, worker.program, kPlace);
  plan.program = file.get();
  return run_or_throw(plan, kPlace);
}

// For systems that do not offer that. The file is removed as soon as it runs.
Child run_from_disk(const WorkerPlan& worker, posix::SpawnPlan plan) {
  const TemporaryFolder folder;
  plan.command[0] = format("{}/{}", folder.path(), worker.name);
  write_new_file(plan.command[0], worker.program, {.mode = 0700, .shown = plan.command[0]});
  return run_or_throw(plan, plan.command[0]);
}

Child run_from_anywhere(const WorkerPlan& worker, const posix::SpawnPlan& plan) {
  // Writing past this limit would kill the process, be it to memory or to disk.
  if (rlimit limit{};
      ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < worker.program.size())
    throw IoError("it is larger than the limit on file size (ulimit -f)");
  try {
    return run_from_memory(worker, plan);
  } catch (const IoError& in_memory) {
    try {
      return run_from_disk(worker, plan);
    } catch (const IoError& on_disk) {
      throw IoError(format("{}; {} (TMPDIR sets the folder)", in_memory.what(), on_disk.what()));
    }
  }
}

// Programs that this one starts in turn must not keep it open.
Descriptor adopt_descriptor(std::string_view number) {
  const auto fd = parse_unsigned(number);
  if (!fd || ::fcntl(static_cast<int>(*fd), F_SETFD, FD_CLOEXEC) != 0) return Descriptor();
  return Descriptor(static_cast<int>(*fd));
}

}  // namespace

bool Channel::send(std::string_view message) {
  const std::string framed = std::string(message) + '\0';
  for (std::string_view rest = framed; !rest.empty();) {
    const ssize_t count = ::send(pipe_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) rest.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

std::optional<std::string> Channel::receive(Deadline deadline) {
  std::array<char, 4096> buffer{};
  while (unread_.find('\0') == std::string::npos) {
    if (closed_) return std::nullopt;
    pollfd waiting{.fd = pipe_.get(), .events = POLLIN};
    const int wait_ms = posix::milliseconds_until(deadline);
    if (::poll(&waiting, 1, wait_ms) <= 0) {
      if (wait_ms == 0) return std::nullopt;
      continue;
    }
    const ssize_t count = ::read(pipe_.get(), buffer.data(), buffer.size());
    if (count > 0) unread_.append(buffer.data(), static_cast<size_t>(count));
    closed_ = count == 0 || (count < 0 && errno != EINTR);
  }
  std::string message = unread_.substr(0, unread_.find('\0'));
  unread_.erase(0, message.size() + 1);
  return message;
}

void Channel::wait_for_any(const std::vector<const Channel*>& channels,
                           std::chrono::milliseconds most) {
  std::vector<pollfd> waiting;
  for (const Channel* channel : channels) {
    if (channel->unread_.find('\0') != std::string::npos) return;
    waiting.push_back({.fd = channel->pipe_.get(), .events = POLLIN});
  }
  ::poll(waiting.data(), waiting.size(), static_cast<int>(most.count()));
}

Worker start_worker(const WorkerPlan& plan) {
  // A socket, since writing to a pipe whose reader has died raises a signal.
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_io("make", "a socket");
  Descriptor ours(ends[0]);
  std::vector<Descriptor> theirs;
  theirs.push_back(posix::copy_for_child(Descriptor(ends[1])));
  if (plan.shared_file != nullptr) theirs.push_back(posix::copy_for_child(*plan.shared_file));
  posix::SpawnPlan spawning{.command = {plan.name}, .environment = &plan.environment};
  for (const Descriptor& file : theirs) {
    spawning.command.push_back(std::to_string(file.get()));
    spawning.inherited.push_back(file.get());
  }
  Worker worker{.process = run_from_anywhere(plan, spawning), .channel = Channel(std::move(ours))};
  theirs.clear();
  const auto deadline = Clock::now() + kStartTimeout;
  if (worker.channel.receive(deadline) != kGreeting)
    throw IoError(format("it {} as it started", worker.process.wait(deadline).ending()));
  return worker;
}

std::optional<Parent> join_parent(int argc, char** argv) {
  if (argc < 2) return std::nullopt;
  ::prctl(PR_SET_NAME, std::string(base_name(argv[0])).c_str());  // or ps shows a number
  Parent parent{.channel = Channel(adopt_descriptor(argv[1])),
                .shared_file = adopt_descriptor(argc > 2 ? argv[2] : "")};
  if (!parent.channel.send(kGreeting)) return std::nullopt;
  return parent;
}

}  // namespace cuvet::platform
