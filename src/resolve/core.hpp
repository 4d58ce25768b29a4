#pragma once

#include <vector>

#include "model/program.hpp"

namespace cuvet::resolve {

// Whether its name is that of a Python extension module.
bool is_an_extension(const Part& file);

KernelSpread kernel_spread_of(const FileFacts& file);

// See FileRole::is_guarded_specialist.
bool is_guarded_specialist(const Part& file, const KernelSpread& spread);

// Returns the file that a package cannot do without, then its rivals: builds of it for other GPUs
// or CUDA versions. The list is empty if the package has no kernels of its own, or only guarded
// specialists. src/resolve/README.md gives the rule.
std::vector<const Part*> core_of(const Package& package, object::Machine machine);

}  // namespace cuvet::resolve
