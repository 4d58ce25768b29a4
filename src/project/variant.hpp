// The `nvidia` properties of a wheel variant. This follows a draft: PEP 825 for variant.json, and
// for the meaning of each value, nvidia-variant-provider 0.0.1 and the copy of it in uv.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/arch.hpp"
#include "base/version.hpp"

namespace cuvet::project {

struct NvidiaProperties {
  std::vector<std::string> architectures{};  // "80_real", "90_virtual"
  std::optional<Version> least_cuda{};       // of the driver
  std::optional<Version> below_cuda{};

  // XY_real admits the GPUs from X.Y to the end of that major. X0_virtual admits all of that major,
  // and no later one. Any other value admits none.
  bool admits(Capability gpu) const;
  // "nvidia :: sm_arch :: 80_real"
  std::vector<std::string> lines() const;
};

// Takes the NAME.dist-info/variant.json of one wheel. Throws MalformedInput.
NvidiaProperties read_variant_json(std::string_view text);

}  // namespace cuvet::project
