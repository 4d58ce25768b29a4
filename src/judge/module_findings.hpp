#pragma once

#include "judge/modules.hpp"

namespace cuvet::judge {

// The outcome in words, with its evidence.
std::vector<Finding> module_findings(const FileFacts& file, const Target& target,
                                     const ModulesOutcome& outcome);

}  // namespace cuvet::judge
