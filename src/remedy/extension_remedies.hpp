// Commands for the packages whose CUDA builds PyPI does not serve.
#pragma once

#include "model/remedy.hpp"
#include "model/target.hpp"
#include "rules/extensions.hpp"

namespace cuvet::remedy {

// What pip needs to take this wheel, and never a source release in its place.
std::vector<std::string> arguments_for(const std::string& package,
                                       const rules::PrebuiltWheel& wheel);
// Puts the project's own build in place of whatever is installed.
std::optional<action::Install> install_prebuilt(const rules::WheelQuery& query);

// The variables of a source build. Without GPUs, the build is left to find the machine's.
std::vector<Action> build_settings(const rules::Extension& extension,
                                   const std::vector<Capability>& gpus);
// As many compiler jobs as the cores and the memory of the machine allow, for a POSIX shell.
action::RunLine limit_jobs(const rules::Extension& extension);
// Builds it against the installed PyTorch, past any cached build. `version` may be empty. Returns
// nothing if pip cannot build it.
std::vector<Action> build_again(const std::string& package, const std::string& version,
                                std::optional<Capability> gpu);

}  // namespace cuvet::remedy
