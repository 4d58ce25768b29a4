#pragma once

#include <functional>

#include "platform/file.hpp"

namespace cuvet::platform {

// A nameless temporary file of `size` bytes, which `fill` writes as if it were memory. However
// large it is, little of it, or of the `source` that `fill` reads, is resident at any time.
MappedFile fill_temporary_file(uint64_t size, Bytes source, const std::function<void(char*)>& fill);

}  // namespace cuvet::platform
