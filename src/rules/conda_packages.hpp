// What data/conda_packages.csv and libraries.csv know of a conda package by its name.
#pragma once

#include <string_view>

namespace cuvet::rules {

enum class CondaRole { none, keeps_cuda_out, sets_cuda_version, part_of_cuda };
CondaRole conda_role(std::string_view name);

}  // namespace cuvet::rules
