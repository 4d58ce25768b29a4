// What this machine has for installing packages, and for compiling Python extensions.
#pragma once

#include "machine/toolkits.hpp"
#include "model/target.hpp"

namespace cuvet::machine {

struct CondaProgram {
  std::string name;  // conda, mamba or micromamba, as its user would type it
  std::string path;
};
// CUVET_CONDA, or else the one that the shell is set up for, or else the first on PATH.
std::optional<CondaProgram> find_conda();

struct InstalledToolkit {
  std::string home;
  Version version;
  std::string obstacle{};  // why it cannot build an extension; empty if it can
};

// Those of these nvcc programs, each examined for builds that are to run on the targets.
std::vector<InstalledToolkit> toolkits_for_builds(const std::vector<ToolkitProgram>& compilers,
                                                  const std::vector<Target>& targets);

// The one that PyTorch would take: that in CUDA_HOME or CUDA_PATH, or else the first. May be null.
const InstalledToolkit* toolkit_in_use(const std::vector<InstalledToolkit>& toolkits);

// The N of the Python 3.N that this path leads to, going by its real name.
std::optional<uint32_t> python_version_at(const std::string& interpreter);
// True only where that Python is known to have no Python.h, as Debian's has none by default.
bool lacks_python_headers(const std::string& interpreter);

}  // namespace cuvet::machine
