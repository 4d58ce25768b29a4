// Launch limits from the file alone, for a GPU that need not be at hand.
#pragma once

#include "judge/check.hpp"
#include "rules/launch.hpp"

namespace cuvet::judge {

struct LaunchQuestion {
  std::string kernel;  // a symbol, a C++ name or a part of one; empty for all
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<uint64_t> shared_bytes;

  bool has_launch() const { return grid || block || shared_bytes; }
};

struct KernelLimits {
  const FileInventory* file = nullptr;
  const fatbin::Image* image = nullptr;
  const fatbin::Kernel* kernel = nullptr;
  Capability virtual_arch;
  LaunchLimits limits;
  std::vector<Violation> violations;
  std::vector<std::string> left_to_jit;

  // "fits", "over" or "depends-on-jit".
  const char* launch_verdict() const;
};

struct LimitsResult {
  CheckResult check;  // whether the kernels load at all
  LaunchQuestion question;
  std::vector<KernelLimits> kernels;

  const Target& target() const { return check.results[0].target; }
  bool over() const;
};

// Throws UsageError if no kernel has the name, or the GPU's limits are not known.
LimitsResult find_limits(const std::string& path, const Target& target,
                         const LaunchQuestion& question,
                         std::function<void(const std::string&)> on_progress);

}  // namespace cuvet::judge
