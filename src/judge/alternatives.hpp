#pragma once

#include "model/result.hpp"

namespace cuvet::judge {

// Marks files that cannot run but are not needed, because their package has another for this
// target: libfoo_sm80.so beside libfoo_sm90.so in a Python package, or the members of a static
// library that picks its modules by architecture. Elsewhere such a name earns only a
// warning.
void mark_alternatives(TargetResult& result, bool strict);

}  // namespace cuvet::judge
