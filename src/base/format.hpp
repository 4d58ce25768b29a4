#pragma once

#include <fmt/core.h>

#include <string>

namespace cuvet::inline base {

// fmt's formatting code is compiled once, in format.cpp. That keeps builds quick, and leaves the
// program and the installed libraries with no fmt library to find.
std::string vformat_text(fmt::string_view pattern, fmt::format_args args);

// An object, so that argument-dependent lookup never brings in std::format or fmt::format.
inline constexpr struct Formatter {
  template <typename... Args>
  std::string operator()(fmt::format_string<Args...> pattern, Args&&... args) const {
    return vformat_text(pattern, fmt::make_format_args(args...));
  }
} format;

}  // namespace cuvet::inline base
