#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/environment.hpp"

namespace cuvet::platform {

struct ChildResult {
  std::string output;
  int exit_code = 0;
  int signal = 0;
  bool timed_out = false;

  bool ok() const { return exit_code == 0 && signal == 0 && !timed_out; }
  // "exited with 1", "was killed by signal 11", "did not answer in time"
  std::string ending() const;
};

using Clock = std::chrono::steady_clock;
using Deadline = std::optional<Clock::time_point>;
using Timeout = std::optional<std::chrono::milliseconds>;

// A process that this one started. It is killed when this object goes, and when the thread that
// started it ends, however that happens; on Windows, when that thread's process does.
class Child {
 public:
  explicit Child(int id) : id_(id) {}
  Child(Child&& other) noexcept
      : id_(std::exchange(other.id_, 0)), result_(std::move(other.result_)) {}
  ~Child() { end(); }

  int id() const { return id_; }
  // It goes on running if the deadline comes first.
  ChildResult wait(Deadline deadline);
  // Does not wait.
  void kill() const;
  // Kills it if it still runs, and says how it ended.
  ChildResult end();

 private:
  int id_;  // 0 once it has been waited for
  ChildResult result_;
};

// Runs a program with no shell and no input. Its stdout and stderr come back together. One that
// cannot be started exits with 127. Without `environment`, it gets that of this process.
ChildResult run_program(const std::vector<std::string>& command, Timeout timeout,
                        const std::string& folder = ".", const Environment* environment = nullptr);

// Those of main(), in UTF-8.
std::vector<std::string> program_arguments(int argc, char** argv);
// On Windows, the names are in upper case.
Environment current_environment();
std::optional<std::string> environment_variable(const char* name);
bool may_run(const std::string& path);
// Every executable called `name` on PATH, in PATH's order.
std::vector<std::string> programs_on_path(const std::string& name);

}  // namespace cuvet::platform
