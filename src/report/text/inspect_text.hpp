#pragma once

#include "report/text/page.hpp"

namespace cuvet::report {

struct InspectParts {
  bool kernels = false;
  bool sizes = false;
};

void write_inspection(Page& page, const Inventory& inventory, InspectParts parts);

// "256", or "16x16" for a shape of more than one dimension.
std::string extent_text(const fatbin::Extent& extent);

}  // namespace cuvet::report
