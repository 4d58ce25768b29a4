#pragma once

#include <string>

#include "model/result.hpp"

namespace cuvet::report {

std::string check_json(const CheckResult& check, bool modules);

}  // namespace cuvet::report
