#pragma once

#include "extract/host_modules.hpp"
#include "model/facts.hpp"

namespace cuvet::extract {

// Which CUDA runtime a file needs or holds.
std::optional<RuntimeUse> find_runtime(const object::HostFile& host, std::string_view library_name,
                                       RuntimeMarks marks);

// NVRTC, nvJitLink or ptxas, if that is what the file is.
std::optional<Compiler> find_compiler(const object::HostFile& host, std::string_view file_name,
                                      std::string_view library_name);

}  // namespace cuvet::extract
