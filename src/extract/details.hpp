// Reading payloads. Decompressing everything in a large library takes a hundred times as long as
// walking its headers, so each of these reads no more than its answer needs.
#pragma once

#include <vector>

#include "model/inventory.hpp"

namespace cuvet::extract {

// Reads a small file in full. In a large one, finds each set's toolkit from its smallest cubin, and
// whether any of its modules has kernels.
void survey_modules(Bytes bytes, FileInventory& file);

// Settles `has_kernels` for each of these modules.
void settle_has_kernels(Bytes bytes, const std::vector<fatbin::Module*>& modules);
// Reads these images' kernels, up to `budget_bytes` of decompressed data.
void read_images(Bytes bytes, const std::vector<fatbin::Image*>& images,
                 uint64_t budget_bytes = UINT64_MAX);
// Reads the kernels of every cubin, and of the PTX of modules that have no cubin.
void read_all_kernels(Bytes bytes, FileInventory& file);

}  // namespace cuvet::extract
