#pragma once

#include <string_view>

namespace cuvet::rules {

// The text of a file under data/, embedded at build time by cmake/embed.cmake.
std::string_view embedded_data(std::string_view file_name);

}  // namespace cuvet::rules
