#pragma once

#include <string>
#include <string_view>

namespace cuvet::inline base {

// Text as editors and shells save it, as UTF-8 with no byte order mark, plain spaces and \n line
// ends. UTF-16 is recognised with its mark or without. Where it is not valid, the result stops with
// a NUL, which no text holds.
std::string decode_saved_text(std::string_view bytes);

}  // namespace cuvet::inline base
