#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace cuvet::inline base {

// A CUDA release or a PTX ISA version: "12.4".
struct Version {
  int major = 0;
  int minor = 0;

  auto operator<=>(const Version&) const = default;
  std::string str() const { return std::to_string(major) + "." + std::to_string(minor); }

  // "12", "12.4" or "12.4.1", whose third part is dropped.
  static std::optional<Version> parse(std::string_view text);
  // The form that CUDA's own API uses: 12040.
  static constexpr Version from_cuda_number(int number) {
    return {number / 1000, number % 1000 / 10};
  }
};

}  // namespace cuvet::inline base
