// From a solution to what the user types, and to the lines of a project that stand in its way.
#pragma once

#include "pick/pick.hpp"
#include "pick/solution.hpp"

namespace cuvet::pick {

// It works with the project as it is. It keeps the user's files, unless lines of them would have to
// change; it then spells their requirements out.
action::Install command_for(const catalog::Catalog& catalog, const project::Project& project,
                            const Solution& solution, const PickOptions& options);

// Gives the pick that command, and the lines to change with the command that then works.
void add_command(Pick& pick, const catalog::Catalog& catalog, const project::Project& project,
                 const Solution& solution, const PickOptions& options);

// Makes the answer unknown, and offers the pick's command as one that nothing has confirmed.
void leave_unconfirmed(Pick& pick);

}  // namespace cuvet::pick
