// Chooses releases for the machine that a log describes, as `pick --offline` would.
#pragma once

#include "explain/log_values.hpp"

namespace cuvet::explain {

// `how` is one of the steps that data/README.md lists, such as "pick". Returns no action if nothing
// is found, or if the releases in the log already are what would be installed. Sets `picked_for`.
std::vector<Action> install_releases(std::string_view how, const std::vector<std::string>& packages,
                                     LogValues& values);

}  // namespace cuvet::explain
