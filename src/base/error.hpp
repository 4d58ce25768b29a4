#pragma once

#include <cerrno>
#include <cstdint>
#include <string_view>
#include <system_error>

#include "base/format.hpp"
#include "cuvet/error.hpp"

namespace cuvet::inline base {

[[noreturn]] inline void throw_malformed(uint64_t offset, std::string_view cause) {
  throw MalformedInput(format("{} (at offset {:#x})", cause, offset));
}

// "cannot open x.so: No such file or directory"
[[noreturn]] inline void throw_io(std::string_view verb, std::string_view path, int code = errno) {
  throw IoError(format("cannot {} {}: {}", verb, path, std::generic_category().message(code)));
}

}  // namespace cuvet::inline base
