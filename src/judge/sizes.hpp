#pragma once

#include <string>
#include <vector>

#include "model/inventory.hpp"

namespace cuvet::judge {

// The device code built for one target, over all files.
struct TargetSize {
  fatbin::ImageKind kind = fatbin::ImageKind::cubin;
  Arch arch;
  std::string target;  // "sm_90a"
  size_t images = 0;
  uint64_t stored_bytes = 0;
  uint64_t expanded_bytes = 0;
};

std::vector<TargetSize> sizes_by_target(const Inventory& inventory);

// What cutting one target's images would do to the GPUs that use them today.
struct CutCost {
  std::vector<Capability> lost;
  std::vector<Capability> to_jit;
};

CutCost cost_of_cutting(const Inventory& inventory, const TargetSize& cut);

struct KernelSize {
  std::string name;  // mangled
  size_t copies = 0;
  uint64_t code_bytes = 0;  // in all cubins together
};

// Needs every image to have been read.
std::vector<KernelSize> largest_kernels(const Inventory& inventory, size_t count);

}  // namespace cuvet::judge
