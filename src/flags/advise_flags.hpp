#pragma once

#include "base/host.hpp"
#include "flags/build_plan.hpp"
#include "model/target.hpp"

namespace cuvet::flags {

struct AdvisedGpu {
  Gpu gpu;
  std::vector<Version> toolkits;  // those that can build a cubin for it
  std::optional<Arch> cubin;      // nothing unless the chosen toolkit covers every GPU
  std::optional<DriverFloor> min_driver;
};

struct FlagsAdvice {
  FlagStyle style = FlagStyle::nvcc;
  // Nothing where none was given or found, and none covers every GPU.
  std::optional<ToolkitChoice> toolkit;
  std::vector<Version> toolkits;  // those that cover every GPU
  std::vector<AdvisedGpu> gpus;   // oldest first
  std::vector<Code> images;
  std::string flags;                     // empty if the toolkit cannot cover every GPU
  std::optional<Finding> host_compiler;  // where the nvcc on the path would refuse this machine's

  // The toolkit that the user has still to get: the one that is advised, if no nvcc of it was
  // found.
  std::optional<Version> toolkit_to_get() const;
  bool is_for_windows() const { return style == FlagStyle::msbuild; }
  // The commands that go with these flags are written for this shell.
  Shell shell() const { return is_for_windows() ? Shell::powershell : kOwnShell; }
};

// The fewest cubins that run on all of `gpus`, and plain PTX for later ones. With no toolkit, the
// newest one that covers them is assumed.
FlagsAdvice advise_flags(const std::vector<Gpu>& gpus, FlagStyle style,
                         const std::optional<ToolkitChoice>& toolkit);

// The nodes on which programs from the advised toolkit will not start, whatever the flags.
std::vector<Target> with_too_old_driver(const std::vector<Target>& fleet,
                                        const FlagsAdvice& advice);

}  // namespace cuvet::flags
