#pragma once

#include "report/text/page.hpp"

namespace cuvet::report {

// Says what is affected and what is not, then gives a row to each package.
void write_summary(Page& page, const TargetResult& result);

}  // namespace cuvet::report
