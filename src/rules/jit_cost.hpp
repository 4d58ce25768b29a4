// Rough costs of compiling PTX. docs/reference/benchmarks.md has the measurement behind them.
#pragma once

#include "base/limits.hpp"

namespace cuvet::rules {

// On one core. Modules differ from this by a factor of three either way.
constexpr double jit_seconds(uint64_t ptx_bytes) {
  return 4.5 * static_cast<double>(ptx_bytes) / kMiB;
}
// A job that loads modules lazily uses about this many of one library.
constexpr size_t kModulesOfAJob = 20;
// A shorter wait needs no fix.
constexpr double kNoticedJitSeconds = 5;
constexpr uint64_t jit_cache_bytes(uint64_t ptx_bytes) { return 2 * ptx_bytes; }

}  // namespace cuvet::rules
