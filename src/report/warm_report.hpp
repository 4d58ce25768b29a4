#pragma once

#include "jit/warm.hpp"
#include "report/page.hpp"

namespace cuvet {

void write_warming(Page& page, const WarmResult& result);
std::string warming_json(const WarmResult& result);

}  // namespace cuvet
