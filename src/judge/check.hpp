#pragma once

#include <memory>

#include "judge/judge.hpp"
#include "scan/scan.hpp"

namespace cuvet {

// Targets, and what is known of where the files will run.
struct ChosenTargets {
  std::vector<Target> targets;
  Environment settings;        // what the user set
  Environment environment;     // this process's, where its libraries are wanted
  bool local = false;          // the targets are this machine's GPUs
  std::string working_driver;  // the real path of the libcuda that listed them
  // Set where no GPU was named or found, so that every architecture stands in; it says why.
  std::optional<std::string> survey;
  std::vector<NodeKind> fleet;  // one for each target, or none
  std::vector<std::string> notes;
};

struct CheckOptions {
  bool strict = false;
  bool follow_libraries = false;
  std::function<void(const std::string&)> on_progress;
  // Reads more of each binary than a verdict needs.
  std::function<void(FileInventory&, Bytes)> on_binary;
};

// Scans, follows libraries and judges: all of `cuvet check` but its report.
CheckResult run_check(const std::vector<std::string>& paths, const ChosenTargets& chosen,
                      const CheckOptions& options);

}  // namespace cuvet
