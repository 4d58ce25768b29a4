#pragma once

#include "model/result.hpp"

namespace cuvet::judge {

struct JudgeOptions {
  bool strict = false;               // modules meant for other GPUs count as failures
  bool asked_for_libraries = false;  // --deps was given, rather than being the default
  std::string working_driver{};      // the real path of a libcuda that is known to work
  Environment settings{};            // what the user set, which overrides an image's variables
};

// Pure functions of an inventory, which their results point into.
FileResult judge_file(const FileInventory& file, const Target& target, const JudgeOptions& options);
TargetResult judge(const Inventory& inventory, const Target& target, const JudgeOptions& options);

}  // namespace cuvet::judge
