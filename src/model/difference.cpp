#include "model/difference.hpp"

namespace cuvet::inline model {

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

}  // namespace cuvet::inline model
