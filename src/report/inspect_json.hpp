#pragma once

#include "report/inspect_text.hpp"

namespace cuvet {

std::string inspect_json(const Inventory& inventory, InspectParts parts);

}  // namespace cuvet
