#pragma once

#include "model/difference.hpp"

namespace cuvet::judge {

// For every architecture, each with its newest driver.
Difference compare_programs(const Program& before, const Program& after);

}  // namespace cuvet::judge
