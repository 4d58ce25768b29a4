#pragma once

#include "judge/kernel_limits.hpp"
#include "report/page.hpp"

namespace cuvet {

void write_limits(Page& page, const LimitsResult& result);
std::string limits_json(const LimitsResult& result);

}  // namespace cuvet
