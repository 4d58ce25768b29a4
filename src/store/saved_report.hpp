#pragma once

#include "model/inventory.hpp"

namespace cuvet::store {

// Whether a file starts as a JSON object does, in any encoding that a shell saves.
bool is_saved_report(Bytes start);
// The facts that it has; each is marked `from_report`. Throws MalformedInput.
Inventory read_saved_report(Bytes bytes);

}  // namespace cuvet::store
