#pragma once

#include "model/result.hpp"

namespace cuvet::report {

// For a job summary or a pull request comment.
std::string check_markdown(const CheckResult& check);
// SARIF 2.1.0, with one result for each error and warning.
std::string check_sarif(const CheckResult& check);

}  // namespace cuvet::report
