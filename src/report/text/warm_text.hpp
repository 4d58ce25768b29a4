#pragma once

#include "machine/warm.hpp"
#include "report/text/page.hpp"

namespace cuvet::report {

void write_warming(Page& page, const machine::WarmResult& result);

}  // namespace cuvet::report
