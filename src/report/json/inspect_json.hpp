#pragma once

#include "app/inspect.hpp"

namespace cuvet::report {

std::string inspect_json(const app::Inspection& inspection);

}  // namespace cuvet::report
