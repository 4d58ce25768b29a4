#pragma once

#include "judge/result.hpp"

namespace cuvet {

// For a job summary or a pull request comment.
std::string check_markdown(const CheckResult& check);
// SARIF 2.1.0, with one result for each error and warning.
std::string check_sarif(const CheckResult& check);

}  // namespace cuvet
