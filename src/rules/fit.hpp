// Whether code built for one architecture can run on a GPU.
#pragma once

#include <string>

#include "formats/fatbin/image.hpp"
#include "formats/fatbin/ptx.hpp"

namespace cuvet::rules {

enum class Fit { fits, other_major, gpu_too_old, needs_exact_gpu, other_family, tegra };

// `driver` is the driver's CUDA version, which decides whether Orin shares cubins with other GPUs.
Fit cubin_fit(Arch built, Capability gpu, Version driver);
Fit ptx_fit(Arch built, Capability gpu);

// Whether this toolkit's ptxas compiles PTX of target `ptx` into a cubin for `output`.
bool ptxas_accepts(Version toolkit, Arch ptx, Arch output);

// Why no JIT compiles this PTX, going by its header; empty if nothing is wrong.
std::string ptx_header_defect(const fatbin::Image& image);
// The same for instructions that its target lacks. Compilers never emit those, people do.
std::string ptx_instruction_defect(const fatbin::Ptx& ptx);

}  // namespace cuvet::rules
