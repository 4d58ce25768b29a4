#include "base/decode.hpp"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <iterator>

namespace cuvet::inline base {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units(bytes.size() / 2, 0);
  for (size_t i = 0; i < units.size(); ++i) {
    const auto first = static_cast<unsigned char>(bytes[2 * i]);
    const auto second = static_cast<unsigned char>(bytes[2 * i + 1]);
    units[i] = static_cast<char16_t>(big_endian ? first << 8U | second : second << 8U | first);
  }
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    text += '\0';
  }
  return text;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  size_t at = text.find(from);
  if (at == std::string::npos) return;
  std::string out;
  size_t done = 0;
  for (; at != std::string::npos; at = text.find(from, done)) {
    out.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  text = out.append(text, done);
}

}  // namespace

std::string decode_saved_text(std::string_view bytes) {
  const bool two = bytes.size() >= 2;
  const bool big_endian = bytes.starts_with("\xfe\xff") || (two && bytes[0] == 0);
  std::string text = big_endian || bytes.starts_with("\xff\xfe") || (two && bytes[1] == 0)
                         ? from_utf16(bytes, big_endian)
                         : std::string(bytes);
  if (std::ranges::all_of(text, [](char c) { return (c >= ' ' && c <= '~') || c == '\n'; }))
    return text;
  // Marks are dropped anywhere, since files that were joined have one each.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kPlain{
      {{"\xef\xbb\xbf", ""},
       {"\r\n", "\n"},
       {"\r", "\n"},
       {"\xc2\xa0", " "},
       {"\xe2\x80\xaf", " "},
       {"\xe2\x80\x8b", ""},
       {"\xe2\x88\x92", "-"},
       {"\x1a", ""}}};
  for (const auto& [from, to] : kPlain) replace_all(text, from, to);
  return text;
}

}  // namespace cuvet::inline base
