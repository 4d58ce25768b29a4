#pragma once

#include "advice/reading.hpp"

namespace cuvet::report {

std::string readings_json(const std::vector<advice::Reading>& readings);

}  // namespace cuvet::report
