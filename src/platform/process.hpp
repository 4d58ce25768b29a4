#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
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

using Timeout = std::optional<std::chrono::milliseconds>;

// Forks a child that runs `work` and dies with the calling thread. Returns its process id.
int start_child(const std::function<void()>& work);
// Kills a child if it still runs, and says how it ended.
ChildResult end_child(int pid);

// Runs `work` in such a child, and returns what it wrote to the
// descriptor that it was given. A crash or a hang there cannot take this process along.
ChildResult run_forked(const std::function<void(int fd)>& work, Timeout timeout);
// Runs a program with no shell and no input. Its stdout and stderr come back together.
ChildResult run_program(const std::vector<std::string>& command, Timeout timeout,
                        const std::string& folder = ".");

Environment current_environment();
std::optional<std::string> environment_variable(const char* name);
// Every executable called `name` on PATH, in PATH's order.
std::vector<std::string> programs_on_path(const std::string& name);

}  // namespace cuvet::platform
