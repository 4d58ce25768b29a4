#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compat/target.hpp"

namespace cuvet {

// GPUs, a driver and variables, as a user gave them.
struct TargetRequest {
  std::vector<std::string> gpus;
  std::optional<std::string> driver;
  std::vector<std::string> settings{};  // NAME=VALUE
};

struct ChosenTargets {
  std::vector<Target> targets;
  // `settings`, over this process's environment where the GPUs are this machine's.
  Environment environment;
  bool local = false;
  // Set where no GPU was named or found, so that every architecture stands in; it says why.
  std::optional<std::string> survey;
};

// The named GPUs; or else this machine's; or else every architecture. Throws UsageError.
ChosenTargets choose_targets(const TargetRequest& request);

}  // namespace cuvet
