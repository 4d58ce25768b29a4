// The file that `inspect --save` writes: a 12-byte mark, the version as a little-endian u32, and
// one zstd frame with a checksum. layout.hpp says what that holds.
#pragma once

#include <string>

#include "model/inventory.hpp"

namespace cuvet::store {

constexpr uint32_t kFactsVersion = 1;

bool is_saved_facts(Bytes start);
std::string write_saved_facts(const Inventory& inventory);
// Throws MalformedInput or LimitReached.
Inventory read_saved_facts(Bytes bytes);

// The content of that frame.
std::string encode_inventory(const Inventory& inventory);
Inventory decode_inventory(std::string_view bytes);

}  // namespace cuvet::store
