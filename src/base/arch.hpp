#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace cuvet::inline base {

// A compute capability: 8.6 is {8, 6}.
struct Capability {
  int major = 0;
  int minor = 0;

  auto operator<=>(const Capability&) const = default;
  static constexpr Capability from_number(int number) { return {number / 10, number % 10}; }
  constexpr int number() const { return major * 10 + minor; }
  std::string str() const { return std::to_string(major) + "." + std::to_string(minor); }
  std::string sm() const { return "sm_" + std::to_string(number()); }
};

// In rising order of how narrow the code is, which is also the driver's order of preference.
enum class Variant { plain, family, specific };

// What code was built for: sm_90a is {{9, 0}, specific}.
struct Arch {
  Capability cc;
  Variant variant = Variant::plain;

  auto operator<=>(const Arch&) const = default;
  // "90a"
  std::string suffix() const;
  std::string sm() const { return "sm_" + suffix(); }
  std::string compute() const { return "compute_" + suffix(); }

  // "sm_90a", "compute_90", "sm90", "90a" or "9.0a", in lower case.
  static std::optional<Arch> parse(std::string_view text);
};

}  // namespace cuvet::inline base
