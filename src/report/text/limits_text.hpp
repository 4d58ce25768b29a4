#pragma once

#include "app/limits.hpp"
#include "report/text/page.hpp"

namespace cuvet::report {

void write_limits(Page& page, const app::LimitsResult& result);

}  // namespace cuvet::report
