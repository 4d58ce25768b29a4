#include "formats/object/symbols.hpp"

#include <cstring>

#include "base/text.hpp"

namespace cuvet::object {

uint32_t NameSet::hash_of(std::string_view name) {
  uint64_t hash = name.size();
  for (size_t at = 0; at < name.size(); at += 8) {
    uint64_t word = 0;
    std::memcpy(&word, name.data() + at, std::min<size_t>(8, name.size() - at));
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 29U;
  }
  return static_cast<uint32_t>((hash * 0xbf58476d1ce4e5b9U) >> 32U);
}

NameSet NameSet::of(std::vector<uint32_t> hashes) {
  std::ranges::sort(hashes);
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  return {std::move(hashes)};
}

std::string_view family_of(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) {
    symbol.remove_prefix(std::min(symbol.find_first_not_of('_'), symbol.size()));
    const auto ends_word = [](char c) { return c == '_' || (c >= 'A' && c <= 'Z'); };
    return {symbol.begin(), std::ranges::find_if(symbol, ends_word)};
  }
  // A vtable, type information or a guard may come before the name.
  const size_t nested = symbol.find_first_not_of("TVISGZ", 2);
  if (nested == std::string_view::npos || symbol[nested] != 'N') return {};
  const size_t digits = std::min(symbol.find_first_not_of("KVRO", nested + 1), symbol.size());
  const size_t name = std::min(symbol.find_first_not_of("0123456789", digits), symbol.size());
  const std::string_view family =
      symbol.substr(name, parse_unsigned(symbol.substr(digits, name - digits)).value_or(0));
  return family.starts_with("__") ? "" : family;
}

}  // namespace cuvet::object
