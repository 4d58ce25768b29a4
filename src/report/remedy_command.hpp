// Writes actions as a command for the shell and the installer of their setting.
#pragma once

#include "model/remedy.hpp"

namespace cuvet::report {

// It is ready to paste, or empty where the user has to fill in the details.
std::string command_of(const std::vector<Action>& actions, const Setting& setting = {});
// For a step that has no command of its own, it is that of its alternative.
std::string command_of(const Remedy& remedy);
// The line that installs a toolkit and has builds use it. Empty if no package manager has it.
std::string toolkit_command(const std::optional<Version>& toolkit, const Setting& setting = {});

}  // namespace cuvet::report
