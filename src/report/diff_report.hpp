#pragma once

#include "judge/diff.hpp"
#include "report/text/page.hpp"

namespace cuvet::report {

void write_difference(Page& page, const judge::Difference& difference);
std::string difference_json(const judge::Difference& difference);

}  // namespace cuvet::report
