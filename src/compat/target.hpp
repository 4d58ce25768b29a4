#pragma once

#include <string>

#include "base/process.hpp"

#include "compat/driver_version.hpp"
#include "compat/gpu.hpp"

namespace cuvet {

struct JitSettings {
  bool force = false;    // CUDA_FORCE_PTX_JIT
  bool disable = false;  // CUDA_DISABLE_PTX_JIT

  static JitSettings from(const Environment& environment);
};

// A GPU with a driver.
struct Target {
  Gpu gpu;
  DriverInfo driver;
  JitSettings jit{};
  bool local = false;  // it is in this machine, whose driver lists it
  int ordinal = 0;     // under this number

  // The capability that the driver gives the GPU: Thor is 10.1 before CUDA 13, and 11.0 since.
  Capability cc() const;
  // "NVIDIA L4 (sm_89) with driver 535.104.05 (CUDA 12.2)"
  std::string label() const { return gpu.label() + " with " + driver.label(); }
  // The same GPU and settings with another driver.
  Target with(DriverInfo other) const { return {gpu, std::move(other), jit}; }
};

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

}  // namespace cuvet
