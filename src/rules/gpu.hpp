#pragma once

#include <string>
#include <string_view>

#include "base/arch.hpp"
#include "model/target.hpp"

namespace cuvet::rules {

// "sm_86", "86", "8.6", or a name as people type it. Throws UsageError with the choices for a name
// that covers several capabilities, and with the nearest names for an unknown one.
Gpu parse_gpu(std::string_view text);

// The same without the refusals, which are slow to word.
std::optional<Gpu> find_gpu(std::string_view text);

// A few well-known GPUs of a capability: "A10, RTX 3080".
std::string_view example_gpus(Capability cc);

}  // namespace cuvet::rules
