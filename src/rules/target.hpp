#pragma once

#include <string>

#include "rules/driver_version.hpp"
#include "rules/gpu.hpp"

namespace cuvet::rules {

enum class GpuSupport { supported, too_new, dropped };

GpuSupport gpu_support(const Target& target);
// The oldest and the newest branch that support the GPU. For a GPU newer than the tables, both are
// the newest branch.
const DriverBranch& first_branch_for(const Gpu& gpu);
const DriverBranch& last_branch_for(const Gpu& gpu);
// The driver to assume when none is named.
DriverInfo newest_driver_for(const Gpu& gpu);

// Whether this toolkit's ptxas can write cubins for `arch`.
bool toolkit_targets(Version toolkit, Arch arch);
// The lowest PTX version that can name this target; nothing if there is no such target.
std::optional<Version> first_isa_for(Arch arch);

// "12.8 or later", "8.0 to 12.9"; empty for a GPU that the tables lack.
std::string toolkit_range(Capability cc);

// One target for each architecture from Kepler on, each with `driver` or else its newest one.
std::vector<Target> every_architecture(const std::optional<DriverInfo>& driver);

// Whether the driver takes this CUDA major, and its toolkits have not dropped the GPU.
bool takes_cuda_major(const Target& target, int major);

}  // namespace cuvet::rules
