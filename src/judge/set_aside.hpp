#pragma once

#include "model/program.hpp"
#include "model/result.hpp"

namespace cuvet::judge {

// Tells what a program needs from what it only carries. A file that cannot run becomes optional,
// with a note of what is lost, or bears on the whole as `partial`; and its PTX and its minimum
// driver may cease to count. No choice here depends on the driver, so the minimum driver does not
// either.
void set_aside_the_unneeded(const Program& program, TargetResult& result);

}  // namespace cuvet::judge
