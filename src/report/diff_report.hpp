#pragma once

#include "judge/diff.hpp"
#include "report/page.hpp"

namespace cuvet {

void write_difference(Page& page, const Difference& difference);
std::string difference_json(const Difference& difference);

}  // namespace cuvet
