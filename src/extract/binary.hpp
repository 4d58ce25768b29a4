#pragma once

#include "model/inventory.hpp"

namespace cuvet::extract {

// Whether `bytes`, which may be only the first part of a file, starts a host binary or device code.
bool is_binary(Bytes bytes);

// The inventory of one such file. Damage is recorded in it, not thrown.
FileInventory read_binary(std::string path, Bytes bytes);

// Whether a file that is no binary was meant to be one: it has such a name, but is empty, a Git LFS
// pointer or an error page.
bool is_damaged_binary(std::string_view path, Bytes start);

// The entry for a file that is none of the kinds that cuvet reads.
FileInventory describe_other_file(std::string path, Bytes start);

}  // namespace cuvet::extract
