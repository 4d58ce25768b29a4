#pragma once

#include "model/difference.hpp"
#include "report/text/page.hpp"

namespace cuvet::report {

void write_difference(Page& page, const Difference& difference);

}  // namespace cuvet::report
