#pragma once

#include "judge/result.hpp"

namespace cuvet {

struct JudgeOptions {
  bool strict = false;  // modules meant for other GPUs count as failures
};

// Pure functions of an inventory, which their results point into.
FileResult judge_file(const FileInventory& file, const Target& target, const JudgeOptions& options);
TargetResult judge(const Inventory& inventory, const Target& target, const JudgeOptions& options);

// One target for each architecture from Kepler on, each with `driver` or else its newest one.
std::vector<Target> every_architecture(const std::optional<DriverInfo>& driver);

}  // namespace cuvet
