#pragma once

#include "scan/inventory.hpp"

namespace cuvet {

// Which CUDA runtime a file needs or holds. `has_marker` says that its data names the runtime's
// error cudaErrorCudartUnloading.
std::optional<RuntimeUse> find_runtime(const HostFile& host, std::string_view library_name,
                                       bool has_marker);

}  // namespace cuvet
