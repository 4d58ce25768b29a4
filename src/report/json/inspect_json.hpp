#pragma once

#include "report/text/inspect_text.hpp"

namespace cuvet::report {

std::string inspect_json(const Inventory& inventory, InspectParts parts);

}  // namespace cuvet::report
