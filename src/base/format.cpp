#define FMT_HEADER_ONLY
#include "base/format.hpp"

#include <fmt/format.h>

namespace cuvet::inline base {

std::string vformat_text(fmt::string_view pattern, fmt::format_args args) {
  return fmt::vformat(pattern, args);
}

}  // namespace cuvet::inline base
