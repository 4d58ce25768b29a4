#pragma once

#include "app/inspect.hpp"
#include "report/text/page.hpp"

namespace cuvet::report {

void write_inspection(Page& page, const app::Inspection& inspection);

// "256", or "16x16" for a shape of more than one dimension.
std::string extent_text(const fatbin::Extent& extent);

}  // namespace cuvet::report
