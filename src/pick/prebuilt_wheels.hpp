// Answers with the wheels that projects publish outside PyPI. They are documented, and not read.
#pragma once

#include "pick/pick_extensions.hpp"

namespace cuvet::pick {

// Chooses the newest PyTorch that runs and for which all these extensions are prebuilt.
std::optional<Pick> with_torch_for(const std::vector<python::Requirement>& extensions,
                                   const Question& question);

// For a project that names a package which is built for each CUDA and needs no PyTorch.
std::optional<Pick> with_wheels_of_their_own(const Question& question);

// Offers the PyTorch that is built for the JetPack, if the one target is a Jetson.
void add_pytorch_for_jetson(Pick& pick, const Question& question);

}  // namespace cuvet::pick
