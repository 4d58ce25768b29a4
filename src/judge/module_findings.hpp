#pragma once

#include "judge/modules.hpp"

namespace cuvet {

// The outcome in words, with its evidence.
std::vector<Finding> module_findings(const FileInventory& file, const Target& target,
                                     const ModulesOutcome& outcome);

// Each image tried and what became of it, with images of one fate on one line.
std::vector<std::string> attempt_lines(const Module& module, const Target& target,
                                       const Load& load);

}  // namespace cuvet
