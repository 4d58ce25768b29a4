#pragma once

#include <functional>

#include "model/difference.hpp"

namespace cuvet::app {

// Each path is anything that `check` takes.
Difference run_diff(const std::string& old_path, const std::string& new_path,
                    std::function<void(const std::string&)> on_progress);

}  // namespace cuvet::app
