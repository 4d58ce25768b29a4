#pragma once

#include "machine/warm.hpp"

namespace cuvet::report {

std::string warming_json(const machine::WarmResult& result);

}  // namespace cuvet::report
