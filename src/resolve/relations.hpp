#pragma once

#include "model/program.hpp"
#include "resolve/file_space.hpp"

namespace cuvet::resolve {

// Works out, from records and Python source, which requirements hold and what meets them, what each
// package imports before its own files, and when it loads each of those.
void relate_packages(Program& program, FileSpace& space);

}  // namespace cuvet::resolve
