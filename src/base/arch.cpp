#include "base/arch.hpp"

#include "base/text.hpp"

namespace cuvet::inline base {

std::string Arch::suffix() const {
  return std::to_string(cc.number()) + (variant == Variant::specific ? "a"
                                        : variant == Variant::family ? "f"
                                                                     : "");
}

std::optional<Arch> Arch::parse(std::string_view text) {
  for (const std::string_view prefix : {"sm_", "sm", "compute_", "lto_"}) {
    if (text.starts_with(prefix)) {
      text.remove_prefix(prefix.size());
      break;
    }
  }
  Arch arch;
  if (text.ends_with('a') || text.ends_with('f')) {
    arch.variant = text.back() == 'a' ? Variant::specific : Variant::family;
    text.remove_suffix(1);
  }
  std::string digits(text);
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  const auto number = parse_unsigned(digits);
  if (!number || *number < 10 || *number > 999) return std::nullopt;
  arch.cc = Capability::from_number(static_cast<int>(*number));
  return arch;
}

}  // namespace cuvet::inline base
