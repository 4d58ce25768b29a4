#pragma once

#include <optional>
#include <vector>

#include "model/finding.hpp"
#include "model/program.hpp"

namespace cuvet::judge {

// For a front library whose parts are not those beside it.
std::vector<Finding> cudnn_findings(const Part& file);

// Where the cuDNN that a package gets is of an earlier minor release than it asks for.
std::optional<Finding> old_cudnn_finding(const Package& package);

}  // namespace cuvet::judge
