// Puts a page together from its files in data/.
#pragma once

#include "report/json/json.hpp"

namespace cuvet::report {

// Fills NAME.html with the shared colours, NAME.css, NAME.js and the data.
std::string page_from(const std::string& name, const Json& data);

}  // namespace cuvet::report
