#pragma once

#include "report/text/page.hpp"

namespace cuvet::report {

// With `modules`, every set of modules is listed with the images that were tried.
void write_check(Page& page, const CheckResult& check, bool modules);

}  // namespace cuvet::report
