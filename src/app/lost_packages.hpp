// Removing one of two packages that share their files leaves the other's record, and nothing else.
#pragma once

#include "model/inventory.hpp"

namespace cuvet::app {

// Adds a file with a problem for each GPU package that pip lists and whose compiled modules are all
// gone, so that its environment is never a pass. The file is named as "cupy-cuda12x==13.3.0".
void add_lost_packages(Inventory& inventory);

}  // namespace cuvet::app
