#pragma once

#include "model/difference.hpp"

namespace cuvet::report {

std::string difference_json(const Difference& difference);

}  // namespace cuvet::report
