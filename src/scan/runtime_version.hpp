#pragma once

#include "scan/host_modules.hpp"
#include "scan/inventory.hpp"

namespace cuvet {

// Which CUDA runtime a file needs or holds.
std::optional<RuntimeUse> find_runtime(const HostFile& host, std::string_view library_name,
                                       RuntimeMarks marks);

// NVRTC, nvJitLink or ptxas, if that is what the file is.
std::optional<Compiler> find_compiler(const HostFile& host, std::string_view file_name,
                                      std::string_view library_name);

}  // namespace cuvet
