#pragma once

#include "model/program.hpp"
#include "resolve/file_space.hpp"

namespace cuvet::resolve {

// Makes the program's packages from pip's and conda's records, and gives them their files. With
// `surroundings`, the records beside a file that was named by itself are read too.
void find_distributions(Program& program, FileSpace& space, bool surroundings);

// Gives an owner to each library that the loader led to, where a record lists it.
void own_dependencies(Program& program, FileSpace& space);

}  // namespace cuvet::resolve
