#include "rules/target.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "rules/jetson.hpp"

namespace cuvet::rules {
namespace {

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
  driver.open_ended = &branch == &driver_branches().back();
  if (const std::string jetpack = last_jetpack_for(gpu.cc); !jetpack.empty() && gpu.cc != kOldThor)
    driver = parse_jetpack("JetPack " + jetpack, &gpu).value();
  driver.assumed = true;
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

std::string toolkit_range(Capability cc) {
  const Architecture* known = find_architecture(cc);
  if (known == nullptr) return {};
  return known->first_toolkit.str() +
         (known->last_toolkit ? " to " + known->last_toolkit->str() : " or later");
}

std::vector<Target> every_architecture(const std::optional<DriverInfo>& driver) {
  std::vector<Target> targets;
  for (const Architecture& architecture : architectures()) {
    const Gpu gpu = Gpu::of(architecture.cc);
    if (gpu.cc.major >= 3) targets.push_back({gpu, driver.value_or(newest_driver_for(gpu))});
  }
  return targets;
}

bool takes_cuda_major(const Target& target, int major) {
  const Architecture* known = find_architecture(target.cc());
  return major <= target.driver.cuda().major &&
         (known == nullptr || !known->last_toolkit || major <= known->last_toolkit->major);
}

}  // namespace cuvet::rules
