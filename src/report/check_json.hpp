#pragma once

#include <string>

#include "judge/result.hpp"

namespace cuvet {

std::string check_json(const CheckResult& check, bool modules);

}  // namespace cuvet
