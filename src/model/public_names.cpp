// The words for the enums of the public headers.
#include <array>

#include "cuvet/limits.hpp"
#include "cuvet/verdict.hpp"

namespace cuvet {

const char* name_of(Verdict verdict) {
  return std::array{
      "no-device-code", "native", "jit", "unknown", "partial", "fails"}[static_cast<size_t>(
      verdict)];
}

const char* name_of(Origin origin) {
  return std::array{"device", "kernel-architecture", "registers", "launch-bounds",
                    "shared-memory"}[static_cast<size_t>(origin)];
}

}  // namespace cuvet
