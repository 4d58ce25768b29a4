#pragma once

#include <map>
#include <string>

namespace cuvet::inline base {

// A process's variables, by name.
using Environment = std::map<std::string, std::string, std::less<>>;

}  // namespace cuvet::inline base
