#pragma once

#include "advice/reading.hpp"
#include "report/page.hpp"

namespace cuvet {

void write_readings(Page& page, const std::vector<Reading>& readings);
std::string readings_json(const std::vector<Reading>& readings);

}  // namespace cuvet
