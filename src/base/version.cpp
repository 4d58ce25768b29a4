#include "base/version.hpp"

#include "base/text.hpp"

namespace cuvet::inline base {

std::optional<Version> Version::parse(std::string_view text) {
  const auto parts = split(text, '.');
  const auto major = parse_unsigned(parts[0]);
  const auto minor = parts.size() > 1 ? parse_unsigned(parts[1]) : 0;
  if (parts.size() > 3 || !major || !minor || *major > 9999 || *minor > 9999) return std::nullopt;
  if (parts.size() == 3 && !parse_unsigned(parts[2])) return std::nullopt;
  return Version{static_cast<int>(*major), static_cast<int>(*minor)};
}

}  // namespace cuvet::inline base
