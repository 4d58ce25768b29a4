#pragma once

#include "app/limits.hpp"

namespace cuvet::report {

std::string limits_json(const app::LimitsResult& result);

}  // namespace cuvet::report
