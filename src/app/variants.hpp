// `check --variant`: what a wheel can declare as a variant, and whether what it declares is true.
#pragma once

#include "judge/judge.hpp"

namespace cuvet::app {

// Judges each wheel by itself. Throws UsageError for a path that is no wheel, and IoError.
void check_variants(CheckResult& check, const std::vector<std::string>& wheels,
                    const judge::JudgeOptions& options);

}  // namespace cuvet::app
