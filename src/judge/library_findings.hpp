#pragma once

#include "judge/judge.hpp"

namespace cuvet::judge {

// What is wrong with the libraries that a file loads: missing, shadowed, or of mixed CUDA majors.
// An error among them means that the file cannot be loaded at all.
std::vector<Finding> library_findings(const Program& program, const Part& file,
                                      const Target& target, const JudgeOptions& options);

}  // namespace cuvet::judge
