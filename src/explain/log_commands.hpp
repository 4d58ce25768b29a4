// Turns the commands of data/cures.csv into actions, which report/ then writes for the log's own
// interpreter and shell. data/README.md lists the steps that a command may have.
#pragma once

#include "explain/log_values.hpp"

namespace cuvet::explain {

// Returns nothing if a step needs a value that the log lacks, or if the log rules its cure out.
std::optional<std::vector<Action>> actions_of(std::string_view command, LogValues& values);

}  // namespace cuvet::explain
