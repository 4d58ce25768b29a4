// What data/conda_packages.csv and libraries.csv know of a conda package by its name.
#pragma once

#include <string_view>
#include <vector>

namespace cuvet::rules {

enum class CondaRole { none, keeps_cuda_out, sets_cuda_version, part_of_cuda };
CondaRole conda_role(std::string_view name);
// The compilers that a package starts at run time, and that its record may not depend on.
std::vector<std::string_view> compilers_needed_by(std::string_view name);

}  // namespace cuvet::rules
