// Finds libraries as glibc's loader or Windows would, without running anything.
#pragma once

#include "source/scan.hpp"

namespace cuvet::resolve {

struct LoaderOptions {
  // Follow libraries everywhere; otherwise only inside container images.
  bool everywhere = false;
  // LD_LIBRARY_PATH and PATH outside images.
  Environment environment;
  // What the user set; it also overrides an image's own variables.
  Environment overrides;
};

// The first versioned symbol that `file` takes from the library `name` and that `library` lacks.
const object::Import* lacks_import(const FileInventory& file, std::string_view name,
                                   const FileInventory& library);

// Fills in each file's `dependencies`, and adds those that lie outside the scan to the inventory.
void follow_dependencies(Inventory& inventory, const LoaderOptions& options,
                         const source::ScanOptions& scan_options);

}  // namespace cuvet::resolve
