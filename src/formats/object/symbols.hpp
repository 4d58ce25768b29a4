#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

namespace cuvet::object {

// A set of names, kept as 32-bit hashes: PyTorch exports 10 MB of them. With 100,000 names in it,
// one absent name in 40,000 passes for present; a present one is never missed.
struct NameSet {
  std::vector<uint32_t> hashes;  // sorted

  // Saved facts hold these, so the function must never change.
  static uint32_t hash_of(std::string_view name);
  static NameSet of(std::vector<uint32_t> hashes);
  bool has(uint32_t hash) const { return std::ranges::binary_search(hashes, hash); }
  bool has(std::string_view name) const { return has(hash_of(name)); }
};

// What the symbols of one library have in common: the outermost C++ namespace or class ("c10"), or
// the first word of a C name ("nccl"). Empty for the standard library and for free C++ functions.
std::string_view family_of(std::string_view symbol);

}  // namespace cuvet::object
