#include "judge/diff.hpp"

#include <algorithm>
#include <map>

#include "judge/modules.hpp"
#include "rules/target.hpp"
#include "store/saved_report.hpp"

namespace cuvet::judge {
namespace {

// How much of it works.
int support_of(Verdict verdict) {
  return verdict == Verdict::native || verdict == Verdict::jit ? 2
         : verdict == Verdict::partial                         ? 1
                                                               : 0;
}

Change change_between(Verdict before, Verdict after) {
  if (before == Verdict::unknown || after == Verdict::unknown) return Change::unknown;
  if (support_of(before) != support_of(after))
    return support_of(before) > support_of(after) ? Change::lost : Change::gained;
  if (before == after || support_of(after) < 2) return Change::same;
  return after == Verdict::jit ? Change::to_jit : Change::to_native;
}

// A saved report has no kernel names, which can sway a verdict; so both sides then do without.
void forget_kernels(Inventory& inventory) {
  for (FileInventory& file : inventory.files) {
    for (fatbin::Module& module : file.modules) {
      for (fatbin::Image& image : module.images) image.kernels.clear();
    }
  }
}

}  // namespace

const char* name_of(Change change) {
  return std::array{
      "same", "gained", "lost", "moved-to-jit", "moved-to-native", "unknown"}[static_cast<size_t>(
      change)];
}

std::vector<Capability> Difference::with(Change change) const {
  std::vector<Capability> found;
  for (const GpuChange& gpu : gpus) {
    if (gpu.change == change) found.push_back(gpu.cc);
  }
  return found;
}

Difference compare_releases(const std::string& old_path, const std::string& new_path,
                            const std::function<void(const std::string&)>& on_progress) {
  const std::vector<Target> targets = rules::every_architecture(std::nullopt);
  std::array saved{store::read_saved_report(old_path), store::read_saved_report(new_path)};
  const bool any_saved = saved[0] || saved[1];
  const source::ScanOptions options{[&](FileInventory& file, Bytes bytes) {
                                      if (!any_saved) gather_evidence(file, bytes, targets, false);
                                    },
                                    on_progress};
  std::array sides{saved[0] ? std::move(*saved[0]) : source::scan({old_path}, options),
                   saved[1] ? std::move(*saved[1]) : source::scan({new_path}, options)};

  Difference difference;
  std::map<std::pair<fatbin::ImageKind, Arch>, SizeChange> sizes;
  for (Inventory& side : sides) {
    if (any_saved) forget_kernels(side);
    for (const FileInventory& file : side.files) {
      if (file.problem) difference.problems.push_back(file.path + ": " + file.problem->message);
    }
    for (const TargetSize& size : sizes_by_target(side)) {
      SizeChange& change = sizes[{size.kind, size.arch}];
      change.target = size.target;
      (&side == sides.data() ? change.before : change.after) = size.stored_bytes;
    }
  }
  for (auto& [key, change] : sizes) difference.sizes.push_back(std::move(change));
  for (const Target& target : targets) {
    const TargetResult before = judge(sides[0], target, {});
    const TargetResult after = judge(sides[1], target, {});
    difference.gpus.push_back({target.gpu.cc, change_between(before.verdict, after.verdict),
                               before.verdict, after.verdict, before.min_driver, after.min_driver});
  }
  return difference;
}

}  // namespace cuvet::judge
