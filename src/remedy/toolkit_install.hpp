// The lines that install a CUDA toolkit and have builds use it.
#pragma once

#include "machine/build_tools.hpp"
#include "model/remedy.hpp"

namespace cuvet::remedy {

// On Linux it goes into a folder of its own under the home folder, with a host compiler that it
// takes, and needs no root. Returns nothing for a toolkit that no package manager has.
std::vector<Action> install_toolkit(Version toolkit, const Setting& setting);

// Of these, the newest whose PTX the driver compiles too, or else the oldest.
std::optional<Version> toolkit_to_install(const std::vector<Version>& toolkits, Version driver);

// What this machine has for builds of extensions.
struct BuildTools {
  std::vector<machine::InstalledToolkit> toolkits;
  std::optional<uint32_t> python_without_headers{};  // the N of Python 3.N

  // PyTorch refuses an nvcc of another major version than its own CUDA. Returns null if none fits.
  const machine::InstalledToolkit* toolkit_for(Version cuda) const;
};

// `python` is the N of the Python 3.N that the build is for, and `interpreter` its path if that is
// known. Otherwise it is the python3 on PATH, if that has the same version.
BuildTools build_tools_here(std::vector<machine::ToolkitProgram> compilers,
                            const std::vector<Target>& targets, std::optional<uint32_t> python,
                            const std::string& interpreter = "");

// The steps after which extensions compile against a PyTorch for this CUDA. They leave out what the
// machine has. Returns nothing if that toolkit cannot be had.
std::optional<std::vector<Action>> prepare_builds(const BuildTools& tools, Version cuda,
                                                  const Setting& setting);

}  // namespace cuvet::remedy
