#pragma once

#include "report/json/json.hpp"

namespace cuvet::report {

// Takes the home folder, the user's and the host's names, and GPU UUIDs out of every string.
void remove_private_text(Json& json);

}  // namespace cuvet::report
