// The steps that compile extensions on this machine.
#pragma once

#include "pick/pick_extensions.hpp"

namespace cuvet::pick {

// Nothing shows that a build will succeed, so the steps are offered and not found. The way that is
// the least work comes first. `plain` is the answer that found these extensions unread.
std::vector<Remedy> build_steps(const std::vector<python::Requirement>& extensions,
                                const Pick& plain, const Question& question);

}  // namespace cuvet::pick
