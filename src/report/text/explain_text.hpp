#pragma once

#include "advice/reading.hpp"
#include "report/text/page.hpp"

namespace cuvet::report {

void write_readings(Page& page, const std::vector<advice::Reading>& readings);

}  // namespace cuvet::report
