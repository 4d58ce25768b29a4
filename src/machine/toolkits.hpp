#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/version.hpp"

namespace cuvet::machine {

struct ToolkitProgram {
  std::string path;
  std::optional<Version> version;  // nothing if it does not run or does not say
};

// Runs `path --version`.
ToolkitProgram identify_program(const std::string& path);

// Every nvcc or ptxas on PATH and in CUDA_HOME or CUDA_PATH, each once, in that order.
std::vector<std::string> find_toolkit_programs(const std::string& name);
// Runs each nvcc that is found in that way, to learn its version.
std::vector<ToolkitProgram> find_compilers();

}  // namespace cuvet::machine
