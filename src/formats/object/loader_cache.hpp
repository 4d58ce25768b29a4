#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace cuvet::object {

// The paths in glibc's ld.so.cache, in the order that the loader tries them. Throws MalformedInput.
std::vector<std::string> read_loader_cache(Bytes bytes);

}  // namespace cuvet::object
