// Launch limits from the file alone, for a GPU that need not be at hand.
#pragma once

#include "app/targets.hpp"
#include "model/result.hpp"
#include "rules/launch.hpp"

#include <functional>

namespace cuvet::app {

struct LaunchQuestion {
  std::string kernel;  // a symbol, a C++ name or a part of one; empty for all
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<uint64_t> shared_bytes;

  bool has_launch() const { return grid || block || shared_bytes; }
};

// From best to worst.
enum class LaunchVerdict { fits, depends_on_jit, over };
const char* name_of(LaunchVerdict verdict);

struct KernelLimits {
  const Part* file = nullptr;
  const fatbin::Image* image = nullptr;
  const fatbin::Kernel* kernel = nullptr;
  Capability virtual_arch;
  LaunchLimits limits;
  std::vector<Violation> violations;
  std::vector<std::string> left_to_jit;

  LaunchVerdict launch() const;
};

struct LimitsResult {
  CheckResult check;  // whether the kernels load at all
  LaunchQuestion question;
  std::vector<KernelLimits> kernels{};
  // The images that the driver would choose, read in full. `kernels` points into them.
  std::shared_ptr<std::map<const FileFacts*, std::vector<fatbin::Image>>> images{};

  const Target& target() const { return check.results[0].target; }
  LaunchVerdict launch() const;  // the worst of the kernels'
};

// Throws UsageError if no kernel has the name, or the GPU's limits are not known.
LimitsResult run_limits(const std::string& path, const TargetRequest& targets,
                        const LaunchQuestion& question,
                        std::function<void(const std::string&)> on_progress);

}  // namespace cuvet::app
