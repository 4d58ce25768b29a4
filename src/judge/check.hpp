#pragma once

#include <memory>

#include "judge/judge.hpp"
#include "source/scan.hpp"

namespace cuvet::judge {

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

}  // namespace cuvet::judge
