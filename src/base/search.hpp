#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace cuvet::inline base {

// The first offset at or after `from` where any of `needles` starts, or `text.size()`. There may be
// up to six needles, each of four bytes or more. One pass serves them all, at memory speed.
uint64_t find_any(std::string_view text, uint64_t from, std::span<const std::string_view> needles);

inline uint64_t find_one(std::string_view text, uint64_t from, std::string_view needle) {
  return find_any(text, from, {&needle, 1});
}

}  // namespace cuvet::inline base
