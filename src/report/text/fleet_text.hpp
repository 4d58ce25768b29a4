#pragma once

#include "report/text/page.hpp"

namespace cuvet::report {

// Packages by kind of node, and the fewest changes that make every node work.
void write_fleet(Page& page, const CheckResult& check);

}  // namespace cuvet::report
