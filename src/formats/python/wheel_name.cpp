#include "formats/python/wheel_name.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/python/requirement.hpp"

namespace cuvet::python {

std::optional<WheelName> WheelName::parse(std::string_view address) {
  if (contains(address, "://")) address = address.substr(0, address.find_first_of("#?"));
  if (!address.ends_with(".whl")) return std::nullopt;
  std::string stem(address.substr(0, address.size() - 4).substr(address.find_last_of("/\\") + 1));
  // Of the letters that a wheel's name may have, an address escapes only the plus.
  if (const size_t plus = lower(stem).find("%2b"); plus != std::string::npos)
    stem.replace(plus, 3, "+");
  auto parts = split(stem, '-');
  // A build number starts with a digit. Any other further part is a variant's label, at the end.
  if (parts.size() == 7 || (parts.size() == 6 && !parts[2].empty() && !is_digit(parts[2][0])))
    parts.pop_back();
  const size_t count = parts.size();
  const auto is_allowed = [](char c) {
    return is_letter(c) || is_digit(c) || contains("-_.+!", {&c, 1});
  };
  if ((count != 5 && count != 6) || !std::ranges::all_of(stem, is_allowed) ||
      !Release::parse(parts[1]))
    return std::nullopt;
  return WheelName{normal_name(parts[0]), std::string(parts[1]),
                   format("{}-{}-{}", parts[count - 3], parts[count - 2], parts[count - 1])};
}

std::string WheelName::file_name() const {
  std::string stem = name;
  std::ranges::replace(stem, '-', '_');
  return format("{}-{}-{}.whl", stem, version, tags);
}

}  // namespace cuvet::python
