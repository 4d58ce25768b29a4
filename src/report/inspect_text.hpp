#pragma once

#include "report/page.hpp"

namespace cuvet {

struct InspectParts {
  bool kernels = false;
  bool sizes = false;
};

void write_inspection(Page& page, const Inventory& inventory, InspectParts parts);

// "256", or "16x16" for a shape of more than one dimension.
std::string extent_text(const Extent& extent);

}  // namespace cuvet
