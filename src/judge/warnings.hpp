#pragma once

#include "judge/modules.hpp"

namespace cuvet::judge {

// Where "it loads" would mislead: a compiler that does not suit the target, a build with only
// nvcc's default architecture, and kernels that do nothing but trap.
std::vector<Finding> warnings_for(const FileFacts& file, const Target& target,
                                  const ModulesOutcome& outcome);

}  // namespace cuvet::judge
