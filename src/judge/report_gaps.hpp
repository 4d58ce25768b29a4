#pragma once

#include "judge/modules.hpp"

namespace cuvet::judge {

// Why the facts from a report of `inspect --json` cannot settle this file's device code.
std::optional<Finding> gap_in_modules(const FileFacts& file, const Target& target,
                                      const ModulesOutcome& outcome);

// The same for its libraries, where the bytes would have had them followed.
std::optional<Finding> gap_in_links(const Program& program, const Part& file);

}  // namespace cuvet::judge
