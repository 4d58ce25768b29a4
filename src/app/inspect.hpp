#pragma once

#include <functional>

#include "model/program.hpp"
#include "model/sizes.hpp"

namespace cuvet::app {

struct InspectOptions {
  bool kernels = false;
  bool sizes = false;
  std::optional<std::string> export_to{};  // a folder for every cubin and PTX
  std::optional<std::string> save_to{};    // a file for the facts
  std::function<void(const std::string&)> on_progress{};
};

struct Inspection {
  InspectOptions asked;
  std::shared_ptr<const Program> program{};
  std::vector<TargetSize> sizes{};
  std::vector<KernelSize> largest_kernels{};
  size_t images_exported = 0;
  uint64_t saved_bytes = 0;
};

Inspection run_inspect(const std::vector<std::string>& paths, const InspectOptions& options);

}  // namespace cuvet::app
