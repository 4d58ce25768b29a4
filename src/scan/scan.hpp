#pragma once

#include <functional>
#include <string>
#include <vector>

#include "scan/inventory.hpp"

namespace cuvet {

struct ScanOptions {
  // Called for each binary while its bytes are at hand, on any thread.
  std::function<void(FileInventory&, Bytes)> on_binary;
};

// Reads every path. Throws IoError if one of them cannot be opened; damage stops only its own file.
Inventory scan(const std::vector<std::string>& paths, const ScanOptions& options);

}  // namespace cuvet
