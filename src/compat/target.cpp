#include "compat/target.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cuvet {
namespace {

constexpr Capability kOldThor{10, 1};
constexpr Capability kThor{11, 0};

// The newer name of a variable overrides the older one.
bool is_switched_on(const Environment& environment, const char* name, const char* old_name) {
  auto found = environment.find(name);
  if (found == environment.end()) found = environment.find(old_name);
  if (found == environment.end()) return false;
  const std::string_view value = trim(found->second);
  return parse_unsigned(value.substr(0, value.find_first_not_of("0123456789"))).value_or(0) != 0;
}

Capability capability_under(Capability cc, const DriverBranch& branch) {
  if (cc != kOldThor && cc != kThor) return cc;
  return branch.cuda.major >= 13 ? kThor : kOldThor;
}

GpuSupport support_in_branch(const Gpu& gpu, const DriverBranch& branch) {
  const Capability cc = capability_under(gpu.cc, branch);
  if (cc < branch.lowest || (gpu.last_branch != 0 && branch.number > gpu.last_branch)) {
    return GpuSupport::dropped;
  }
  const Architecture* known = find_architecture(cc);
  if (known == nullptr) {
    return branch.number == driver_branches().back().number ? GpuSupport::supported
                                                            : GpuSupport::too_new;
  }
  // Capabilities do not arrive in order: 12.0 is older than 10.3 and 11.0.
  const bool too_new = cc > branch.highest || branch.cuda < known->first_toolkit;
  return too_new ? GpuSupport::too_new : GpuSupport::supported;
}

}  // namespace

JitSettings JitSettings::from(const Environment& environment) {
  return {is_switched_on(environment, "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"),
          is_switched_on(environment, "CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT")};
}

Capability Target::cc() const { return local ? gpu.cc : capability_under(gpu.cc, driver.branch); }

GpuSupport gpu_support(const Target& target) {
  return target.local ? GpuSupport::supported : support_in_branch(target.gpu, target.driver.branch);
}

const DriverBranch& first_branch_for(const Gpu& gpu) {
  for (const DriverBranch& branch : driver_branches()) {
    if (support_in_branch(gpu, branch) == GpuSupport::supported) return branch;
  }
  return driver_branches().back();
}

const DriverBranch& last_branch_for(const Gpu& gpu) {
  const auto& all = driver_branches();
  const auto found = std::find_if(all.rbegin(), all.rend(), [&](const DriverBranch& branch) {
    return support_in_branch(gpu, branch) == GpuSupport::supported &&
           (gpu.cc != kOldThor || capability_under(gpu.cc, branch) == gpu.cc);
  });
  return found == all.rend() ? all.back() : *found;
}

DriverInfo newest_driver_for(const Gpu& gpu) {
  const DriverBranch& branch = last_branch_for(gpu);
  DriverInfo driver = DriverInfo::of(branch);
  driver.assumed = true;
  driver.open_ended = &branch == &driver_branches().back();
  return driver;
}

std::optional<Version> first_isa_for(Arch arch) {
  const Architecture* known = find_architecture(arch.cc);
  if (known == nullptr) return std::nullopt;
  if (arch.variant == Variant::plain) return known->first_isa;
  return arch.variant == Variant::specific ? known->first_specific_isa : known->first_family_isa;
}

bool toolkit_targets(Version toolkit, Arch arch) {
  const Architecture* known = find_architecture(arch.cc);
  const auto isa = first_isa_for(arch);
  if (!isa || toolkit < known->first_toolkit || toolkit > known->last_toolkit.value_or(toolkit)) {
    return false;
  }
  const Toolkit* release = find_toolkit(toolkit);
  return release == nullptr || release->isa >= *isa;
}

}  // namespace cuvet
