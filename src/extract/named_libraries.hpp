#pragma once

#include "formats/object/host_file.hpp"
#include "model/facts.hpp"

namespace cuvet::extract {

// Fills in `named_libraries` and `default_folders` from a file's constant strings.
void read_library_strings(const object::HostFile& host, FileFacts& file);

}  // namespace cuvet::extract
