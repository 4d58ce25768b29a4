#pragma once

#include <map>
#include <string>
#include <string_view>

namespace cuvet {

// One for each parser that cuvet has of its own. Any input must either be read or be refused with a
// cuvet::Error, which these catch.
using FuzzTarget = void (*)(std::string_view input);
const std::map<std::string, FuzzTarget>& fuzz_targets();

}  // namespace cuvet
