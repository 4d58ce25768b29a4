#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace cuvet {

/// The shape of a grid or a block. It has the layout of CUDA's `uint3`.
struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  bool operator==(const Dim3&) const = default;
};

/// What sets a limit.
enum class Origin { device, kernel_architecture, registers, launch_bounds, shared_memory };

/// "device", "kernel-architecture", "registers", "launch-bounds" or "shared-memory".
const char* name_of(Origin origin);

struct Limit {
  uint64_t value = 0;
  Origin origin = Origin::device;
};

/// The limits in force for one kernel on one GPU.
struct LaunchLimits {
  std::array<Limit, 3> grid;   ///< x, y, z
  std::array<Limit, 3> block;  ///< x, y, z
  Limit threads;               ///< in a block
  Limit dynamic_shared;        ///< bytes
  /// More dynamic shared memory than this needs an opt-in, which cuvet::runtime makes for you.
  uint64_t dynamic_shared_by_default = 0;
  std::optional<Dim3> required_block;
  std::optional<Dim3> cluster;  ///< of which the grid must be a multiple
};

/// A launch that is over a limit.
struct Violation {
  std::string limit;  ///< "grid.x", "block.z", "threads", "shared", "block" or "cluster"
  uint64_t asked = 0;
  uint64_t largest = 0;  ///< the largest value that works
  Origin origin = Origin::device;
  std::string message;
};

}  // namespace cuvet
