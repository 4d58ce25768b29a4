#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "platform/posix.hpp"
#include "platform/process.hpp"

namespace cuvet::platform {
namespace {

// Reads until the child closes its end. False if the deadline came first.
bool collect_output(int fd, Deadline deadline, std::string& output) {
  std::array<char, 4096> buffer{};
  for (;;) {
    const int wait_ms = posix::milliseconds_until(deadline);
    if (wait_ms == 0) return false;
    pollfd waiting{fd, POLLIN, 0};
    if (::poll(&waiting, 1, wait_ms) <= 0) continue;
    const ssize_t count = ::read(fd, buffer.data(), buffer.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return true;
    if (count > 0 && output.size() < 16 * kMiB) {
      output.append(buffer.data(), static_cast<size_t>(count));
    }
  }
}

}  // namespace

int posix::milliseconds_until(Deadline deadline) {
  if (!deadline) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
  return static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT32_MAX));
}

ChildResult Child::wait(Deadline deadline) {
  while (id_ != 0) {
    int status = 0;
    const pid_t done = ::waitpid(id_, &status, deadline ? WNOHANG : 0);
    if (done == id_ || (done < 0 && errno != EINTR)) {
      id_ = 0;
      result_ = WIFSIGNALED(status) ? ChildResult{.signal = WTERMSIG(status)}
                                    : ChildResult{.exit_code = WEXITSTATUS(status)};
    } else if (deadline && Clock::now() > *deadline) {
      return {.timed_out = true};
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
  return result_;
}

void Child::kill() const {
  if (id_ != 0) ::kill(id_, SIGKILL);
}

ChildResult run_program(const std::vector<std::string>& command, Timeout timeout,
                        const std::string& folder, const Environment* environment) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_io("make", "a pipe");
  const Descriptor reader(ends[0]);
  Descriptor writer = posix::copy_for_child(Descriptor(ends[1]));
  Child child = posix::spawn({.command = command,
                              .environment = environment,
                              .folder = folder,
                              .output = writer.get()})
                    .child;
  writer.close();
  const Deadline deadline = timeout ? Deadline(Clock::now() + *timeout) : std::nullopt;
  std::string output;
  ChildResult result = collect_output(reader.get(), deadline, output)
                           ? child.wait(deadline)
                           : ChildResult{.timed_out = true};
  result.output = std::move(output);
  return result;
}

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

bool may_run(const std::string& path) { return ::access(path.c_str(), X_OK) == 0; }

std::vector<std::string> program_arguments(int argc, char** argv) { return {argv, argv + argc}; }

}  // namespace cuvet::platform
