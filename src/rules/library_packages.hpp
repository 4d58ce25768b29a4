// The packages that bring a library of NVIDIA's under the very name that a program asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/version.hpp"

namespace cuvet::rules {

struct LibraryPackages {
  std::string wheel;               // its name; empty where PyPI has none with this soname
  std::string wheel_version;       // "==8.*", or empty where any will do
  std::string folder;              // that the wheel fills, under site-packages
  std::vector<std::string> conda;  // "cudnn=8", "cuda-version=12"
};

// `name` is one that data/libraries.csv knows. `cuda_major` decides where the soname does not. With
// `driver`, NVRTC is kept to that CUDA version, since the driver cannot compile the PTX of a later
// one.
LibraryPackages packages_with(const std::string& name, std::optional<int> cuda_major,
                              std::optional<Version> driver = {});

}  // namespace cuvet::rules
