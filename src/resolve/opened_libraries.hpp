#pragma once

#include <vector>

#include "model/program.hpp"

namespace cuvet::resolve {

// The libraries that a file links to, then those that it opens with dlopen and so never lists.
std::vector<Dependency> wanted_libraries(const Part& part);

}  // namespace cuvet::resolve
