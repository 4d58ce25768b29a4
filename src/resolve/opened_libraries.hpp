#pragma once

#include <vector>

#include "model/program.hpp"

namespace cuvet::resolve {

// The libraries that a file links to, then those that it opens with dlopen and so never lists.
std::vector<Dependency> wanted_libraries(const Part& part);
// The release for another CUDA that a file opens when it does not find this one, if it has any.
std::optional<Dependency> stand_in_for(const Part& part, const Dependency& missing);

}  // namespace cuvet::resolve
