#pragma once

#include <functional>

#include "app/requirements.hpp"
#include "app/targets.hpp"
#include "model/result.hpp"

namespace cuvet::app {

struct CheckOptions {
  TargetRequest targets{};
  std::optional<ChosenTargets> chosen{};  // in place of those
  CatalogRequest catalog{};
  std::vector<std::string> used{};  // traces
  bool strict = false;
  bool follow_libraries = false;
  bool reads_projects = true;  // A folder that lists requirements stands for them too.
  std::vector<std::string> ignored{};
  std::optional<std::string> max_size{};
  bool variants = false;   // also say what each wheel can declare as a variant
  bool grid = false;       // also judge GPUs by drivers
  bool gpu_table = false;  // also judge every architecture
  std::function<void(const std::string&)> on_progress{};
};

// All of `cuvet check` but its report.
CheckResult run_check(const std::vector<std::string>& named, const CheckOptions& options);

// Its last two stages.
CheckResult check_program(std::shared_ptr<const Program> program, const ChosenTargets& chosen,
                          const CheckOptions& options = {},
                          const std::function<const catalog::Catalog&()>& catalog = {},
                          std::optional<uint32_t> python = {});

}  // namespace cuvet::app
