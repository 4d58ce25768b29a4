#pragma once

#include "model/inventory.hpp"

namespace cuvet::store {

// The inventory in a report saved from `inspect --json`; nothing if `path` is no JSON file. Throws
// MalformedInput for JSON of any other kind.
std::optional<Inventory> read_saved_report(const std::string& path);

}  // namespace cuvet::store
