#pragma once

#include "resolve/file_space.hpp"

namespace cuvet::resolve {

// Gives each part that the user named the name of its package, by its place alone: its
// folder in site-packages, its archive, or its folder under the given path.
void assign_packages(Program& program, FileSpace& space);

// The same for a library that the loader led to, by its path alone.
void assign_package_by_path(Part& library);

}  // namespace cuvet::resolve
