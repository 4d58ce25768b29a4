#pragma once

#include "model/result.hpp"

namespace cuvet::report {

// The page's grid, row by row: the asked GPUs and the common ones, by the asked drivers and the
// long-lived ones.
std::vector<Target> grid_targets(const std::vector<Target>& asked);

// One self-contained page. `grid` holds the results for grid_targets().
std::string check_html(const CheckResult& check, const std::vector<TargetResult>& grid);

}  // namespace cuvet::report
