#include "base/decode.hpp"

#include <algorithm>
#include <array>

namespace cuvet::inline base {
namespace {

// Characters outside the basic plane become '?'; no name that cuvet reads has them.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::string text;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const unsigned unit =
        static_cast<unsigned char>(bytes[i + (big_endian ? 1 : 0)]) |
        static_cast<unsigned>(static_cast<unsigned char>(bytes[i + (big_endian ? 0 : 1)])) << 8U;
    if (unit < 0x80 || (unit >= 0xd800 && unit < 0xe000)) {
      text += unit < 0x80 ? static_cast<char>(unit) : '?';
      continue;
    }
    if (unit >= 0x800) text += static_cast<char>(0xe0 | unit >> 12U);
    text += static_cast<char>(unit < 0x800 ? 0xc0 | unit >> 6U : 0x80 | (unit >> 6U & 0x3fU));
    text += static_cast<char>(0x80 | (unit & 0x3fU));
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
