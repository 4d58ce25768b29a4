#pragma once

#include "model/result.hpp"

namespace cuvet::report {

// One self-contained page, from a result that has a grid.
std::string check_html(const CheckResult& check);

}  // namespace cuvet::report
