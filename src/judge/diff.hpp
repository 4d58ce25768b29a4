#pragma once

#include "judge/check.hpp"
#include "judge/sizes.hpp"

namespace cuvet::judge {

enum class Change { same, gained, lost, to_jit, to_native, unknown };
const char* name_of(Change change);

struct GpuChange {
  Capability cc;
  Change change = Change::same;
  Verdict before = Verdict::fails;
  Verdict after = Verdict::fails;
  std::optional<DriverFloor> driver_before;
  std::optional<DriverFloor> driver_after;
};

struct SizeChange {
  std::string target;
  uint64_t before = 0;
  uint64_t after = 0;
};

struct Difference {
  std::vector<GpuChange> gpus;  // every architecture
  std::vector<SizeChange> sizes;
  std::vector<std::string> problems;  // files that could not be read

  std::vector<Capability> with(Change change) const;
};

// Each path is anything that `check` takes, or a report saved from `inspect --json`.
Difference compare_releases(const std::string& old_path, const std::string& new_path,
                            const std::function<void(const std::string&)>& on_progress);

}  // namespace cuvet::judge
