#pragma once

#include <string>
#include <vector>

#include "model/program.hpp"
#include "model/sizes.hpp"

namespace cuvet::judge {

std::vector<TargetSize> sizes_by_target(const Program& program);

CutCost cost_of_cutting(const Program& program, const TargetSize& cut);

// Needs every image to have been read.
std::vector<KernelSize> largest_kernels(const Program& program, size_t count);

}  // namespace cuvet::judge
