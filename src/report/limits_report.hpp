#pragma once

#include "judge/kernel_limits.hpp"
#include "report/text/page.hpp"

namespace cuvet::report {

void write_limits(Page& page, const judge::LimitsResult& result);
std::string limits_json(const judge::LimitsResult& result);

}  // namespace cuvet::report
