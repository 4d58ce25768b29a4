#pragma once

#include <cstdint>

namespace cuvet {

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = 1024 * kMiB;

// The largest cubin or PTX that is decompressed. Real ones stay under 200 MiB.
constexpr uint64_t kMaxImageBytes = 1 * kGiB;
// Images in one host file. cuFFT, the richest library known, has 24,000.
constexpr uint64_t kMaxImagesPerFile = 2'000'000;
// The longest name of a symbol, section or library. Template kernels reach some 10,000.
constexpr uint64_t kMaxNameBytes = 1 * kMiB;

}  // namespace cuvet
