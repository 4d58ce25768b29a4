// Copies of libcuda other than the driver's own: link-time stubs, copies bundled in packages, and
// forward-compatibility (`compat`) packages. And what a container image asks of the host's driver.
#pragma once

#include "judge/judge.hpp"

namespace cuvet::judge {

// The real libcuda is tens of megabytes, and its file is named after its release. WSL's, in
// /usr/lib/wsl, is small and real.
bool is_stub_driver(std::string_view real_path, uint64_t size);

// For a file that would load such a copy, or that is one.
std::vector<Finding> driver_copy_findings(const Part& file, const Target& target,
                                          const JudgeOptions& options);

// The newer driver that a `compat` libcuda on the search path gives to the files of `tree`.
std::optional<DriverInfo> compat_driver(const Program& program, size_t tree, const Target& target);

// An image's NVIDIA_REQUIRE_CUDA beside the floor that its content has.
std::optional<Finding> declared_floor_finding(const Tree& image, const TargetResult& result);

}  // namespace cuvet::judge
