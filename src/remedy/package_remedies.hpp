#pragma once

#include <vector>

#include "model/finding.hpp"
#include "model/program.hpp"
#include "model/target.hpp"

namespace cuvet::remedy {

// For a finding about packages that do not fit; empty for any other.
std::vector<Remedy> package_remedies(const Part& file, const Finding& finding,
                                     const Target& target);

// True for cupy-cuda11x and cupy-cuda12x.
bool are_builds_of_one_package(const Package& a, const Package& b);

Remedy install_again(const Package& package);

}  // namespace cuvet::remedy
