#pragma once

#include <vector>

#include "cuvet/limits.hpp"
#include "rules/tables.hpp"

namespace cuvet::rules {

// The largest block that the register file holds at this many registers a thread.
uint32_t threads_for_registers(uint32_t registers, const Architecture& gpu);
// The most registers a thread may have for a block of this size to launch.
uint32_t registers_for_threads(uint64_t threads, const Architecture& gpu);

// What `kernel` leaves unknown, as PTX does its registers, sets no limit.
LaunchLimits launch_limits(const fatbin::Kernel& kernel, Capability virtual_arch,
                           const Architecture& gpu);

std::vector<Violation> launch_violations(const LaunchLimits& limits, Dim3 grid, Dim3 block,
                                         uint64_t shared_bytes);

}  // namespace cuvet::rules
