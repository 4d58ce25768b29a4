#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/inventory.hpp"

namespace cuvet::source {

// Both are called on any thread.
struct ScanOptions {
  // For each binary, while its bytes are at hand.
  std::function<void(FileInventory&, Bytes)> on_binary;
  // With the path of each file as it is begun.
  std::function<void(const std::string&)> on_progress;
};

// Reads files, folders, archives and container images, nested freely, in an order that does not
// depend on timing. Throws IoError if one of `paths` cannot be opened; damage stops only its file.
Inventory scan(const std::vector<std::string>& paths, const ScanOptions& options);

// One file on disk that is no archive.
FileInventory scan_binary(const std::string& path, const ScanOptions& options);

}  // namespace cuvet::source
