#pragma once

#include <string>
#include <vector>

#include "formats/fatbin/image.hpp"

namespace cuvet::inline model {

// What cutting one target's images would do to the GPUs that use them today.
struct CutCost {
  std::vector<Capability> lost;
  std::vector<Capability> to_jit;
};

// The device code built for one target, over all files.
struct TargetSize {
  fatbin::ImageKind kind = fatbin::ImageKind::cubin;
  Arch arch;
  std::string target;  // "sm_90a"
  size_t images = 0;
  uint64_t stored_bytes = 0;
  uint64_t expanded_bytes = 0;
  CutCost cut{};  // only where it was asked for
};

struct KernelSize {
  std::string name;  // mangled
  size_t copies = 0;
  uint64_t code_bytes = 0;  // in all cubins together
};

}  // namespace cuvet::inline model
