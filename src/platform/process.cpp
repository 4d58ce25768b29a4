#include "platform/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "platform/file.hpp"

namespace cuvet::platform {
namespace {

using Clock = std::chrono::steady_clock;

// Reads until the child closes its end. False if the deadline came first.
bool collect_output(int fd, std::optional<Clock::time_point> deadline, std::string& output) {
  std::array<char, 4096> buffer{};
  for (;;) {
    int wait_ms = -1;
    if (deadline) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
      if (left.count() <= 0) return false;
      wait_ms = static_cast<int>(left.count());
    }
    pollfd waiting{fd, POLLIN, 0};
    if (::poll(&waiting, 1, wait_ms) <= 0) continue;
    const ssize_t count = ::read(fd, buffer.data(), buffer.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return true;
    if (count > 0 && output.size() < 16 * kMiB) {
      output.append(buffer.data(), static_cast<size_t>(count));
    }
  }
}

// A process stuck inside a kernel driver outlives even SIGKILL, so this wait has an end too.
ChildResult reap(pid_t child, std::optional<Clock::time_point> deadline) {
  for (int status = 0;;) {
    const pid_t done = ::waitpid(child, &status, deadline ? WNOHANG : 0);
    if (done == child || (done < 0 && errno != EINTR)) {
      return WIFSIGNALED(status) ? ChildResult{.signal = WTERMSIG(status)}
                                 : ChildResult{.exit_code = WEXITSTATUS(status)};
    }
    if (deadline && Clock::now() > *deadline) return {.timed_out = true};
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

}  // namespace

std::string ChildResult::ending() const {
  if (timed_out) return "did not answer in time";
  return signal != 0 ? format("was killed by signal {}", signal)
                     : format("exited with {}", exit_code);
}

int start_child(const std::function<void()>& work) {
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw_io("start", "a process");
  if (child > 0) return child;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(1);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGBUS}) std::signal(signal, SIG_DFL);
  try {
    work();
  } catch (...) {
    ::_exit(1);
  }
  ::_exit(0);
}

ChildResult end_child(int pid) {
  ::kill(pid, SIGKILL);
  return reap(pid, Clock::now() + std::chrono::seconds(2));
}

ChildResult run_forked(const std::function<void(int fd)>& work, Timeout timeout) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_io("make", "a pipe");
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  const int child = start_child([&] { work(writer.get()); });
  writer.close();
  const auto deadline = timeout ? std::optional(Clock::now() + *timeout) : std::nullopt;
  std::string output;
  ChildResult result = collect_output(reader.get(), deadline, output)
                           ? reap(child, deadline)
                           : ChildResult{.timed_out = true};
  if (result.timed_out) end_child(child);
  result.output = std::move(output);
  return result;
}

ChildResult run_program(const std::vector<std::string>& command, Timeout timeout,
                        const std::string& folder) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  return run_forked(
      [&](int fd) {
        ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        ::dup2(fd, STDOUT_FILENO);
        ::dup2(fd, STDERR_FILENO);
        if (folder == "." || ::chdir(folder.c_str()) == 0) ::execv(argv[0], argv.data());
        ::_exit(127);
      },
      timeout);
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

std::vector<std::string> programs_on_path(const std::string& name) {
  std::vector<std::string> found;
  const std::string path = environment_variable("PATH").value_or("");
  for (const std::string_view folder : split_any(path, ":")) {
    std::string program = format("{}/{}", folder, name);
    if (::access(program.c_str(), X_OK) == 0 && std::ranges::count(found, program) == 0) {
      found.push_back(std::move(program));
    }
  }
  return found;
}

}  // namespace cuvet::platform
