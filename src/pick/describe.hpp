#pragma once

#include "pick/pick.hpp"
#include "pick/solution.hpp"

namespace cuvet::pick {

// The note for a lock whose releases were judged as they stand, and do not run.
std::string why_a_lock_fails(const std::string& file, const catalog::Outcome& outcome);

// Gives the pick its minimum driver, and notes on a slow start and on what the set lacks. It adds a
// reason if what the set lacks puts the answer in doubt.
void note_the_outcome(Pick& pick, const catalog::Outcome& outcome);

// Gives the pick its rows and its notes. `plain` is what pip would have installed.
void describe(Pick& pick, const catalog::Catalog& catalog, const catalog::Query& query,
              const Solution& solution, const catalog::Selection& plain,
              const catalog::Outcome& outcome, catalog::Evaluator& evaluator);

}  // namespace cuvet::pick
