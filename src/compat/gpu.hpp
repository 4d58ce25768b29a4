#pragma once

#include <string>
#include <string_view>

#include "fatbin/arch.hpp"

namespace cuvet {

struct Gpu {
  std::string name;  // "NVIDIA L4", or "sm_89" where only the capability was given
  Capability cc;
  int last_branch = 0;  // the last driver branch for this very model, where one is known

  static Gpu of(Capability cc) { return {cc.sm(), cc}; }
  // "NVIDIA L4 (sm_89)"
  std::string label() const { return name == cc.sm() ? name : name + " (" + cc.sm() + ")"; }
};

// "sm_86", "86", "8.6", or a name as people type it. Throws UsageError with the choices for a name
// that covers several capabilities, and with the nearest names for an unknown one.
Gpu parse_gpu(std::string_view text);

// The same without the refusals, which are slow to word.
std::optional<Gpu> find_gpu(std::string_view text);

// A few well-known GPUs of a capability: "A10, RTX 3080".
std::string_view example_gpus(Capability cc);

}  // namespace cuvet
