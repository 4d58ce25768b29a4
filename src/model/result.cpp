#include "model/result.hpp"

#include <algorithm>

namespace cuvet::inline model {

const char* name_of(Severity severity) {
  return std::array{"note", "warning", "error"}[static_cast<size_t>(severity)];
}

ModuleCounts& ModuleCounts::operator+=(const ModuleCounts& other) {
  native += other.native;
  jit += other.jit;
  failing += other.failing;
  unknown += other.unknown;
  for_other_gpus += other.for_other_gpus;
  jit_bytes += other.jit_bytes;
  return *this;
}

uint64_t TargetResult::jit_bytes() const {
  uint64_t bytes = 0;
  for (const FileResult& file : files)
    bytes += file.standing() == Verdict::jit ? file.counts.jit_bytes : 0;
  return bytes;
}

std::vector<const FileResult*> TargetResult::worst_first() const {
  std::vector<const FileResult*> order;
  order.reserve(files.size());
  for (const FileResult& file : files) order.push_back(&file);
  std::ranges::stable_sort(order, std::greater(), [](const FileResult* file) {
    // Of files that fail, the one with the most kernels at stake is the likeliest culprit.
    const bool failing = !runs(file->standing());
    return std::tuple(file->standing(), failing && !file->file->is_dependency,
                      failing ? file->counts.total() : 0);
  });
  return order;
}

Verdict CheckResult::verdict() const {
  Verdict worst = Verdict::no_device_code;
  for (const TargetResult& result : results) worst = std::max(worst, result.verdict);
  return worst;
}

}  // namespace cuvet::inline model
