#include "judge/host_needs.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace cuvet {
namespace {

std::optional<HostNeed> runtime_need(const FileInventory& file, bool windows) {
  if (!file.runtime) return std::nullopt;
  RuntimeUse runtime = *file.runtime;
  Basis basis = Basis::documented;
  if (!runtime.version) {
    // A runtime is at least as new as the compiler whose modules it registers.
    for (const ModuleSet& set : file.sets) {
      if (file.first_of(set).role != Role::registered) continue;
      for (const Image& image : file.first_of(set).images) {
        runtime.version = std::max(runtime.version, least_toolkit(image));
      }
    }
    if (!runtime.version) return std::nullopt;
    basis = Basis::inferred;
  }
  const auto how = std::array{"has CUDA runtime {} linked in", "needs CUDA runtime {}",
                              "is CUDA runtime {}"}[static_cast<size_t>(runtime.link)];
  return HostNeed{reason::kRuntimeTooNew, cuda_error::kInsufficientDriver, basis,
                  format(fmt::runtime(how), runtime.version_text()),
                  runtime_floor(runtime.version.value_or(Version()), windows)};
}

}  // namespace

std::vector<HostNeed> host_needs(const FileInventory& file, bool windows_numbers) {
  std::vector<HostNeed> needs;
  if (auto need = runtime_need(file, windows_numbers)) needs.push_back(std::move(*need));
  return needs;
}

bool uses_windows_numbers(const FileInventory& file, const DriverInfo& driver) {
  return file.is_windows() && !(driver.number && driver.number->given == 3);
}

bool uses_cuda(const FileInventory& file) {
  return file.runtime || std::ranges::any_of(file.modules, &Module::counts);
}

}  // namespace cuvet
