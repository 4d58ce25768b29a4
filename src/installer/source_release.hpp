// What a source release tells without being built.
#pragma once

#include "installer/uv.hpp"

namespace cuvet::installer {

struct SourceRelease {
  std::vector<python::Requirement> needs;
  bool has_cuda_sources = false;
  bool is_built_with_torch = false;  // Its setup.py has PyTorch compile CUDA code.
  std::string repository{};          // on GitHub, if its metadata names one
};

// Reads it from the cache, or else has `uv` fetch it, if there is one. Returns nothing if it cannot
// be had, or does not say what it requires.
std::optional<SourceRelease> read_source_release(const python::Locked& source, const Uv* uv,
                                                 const python::Requirements& asked);

// Turns the requires.txt that setuptools writes into the Requires-Dist lines of core metadata.
std::string requirements_of_egg_info(std::string_view text);

}  // namespace cuvet::installer
