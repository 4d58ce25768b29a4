#pragma once

#include "flags/advise_flags.hpp"
#include "flags/explain_flags.hpp"
#include "report/text/page.hpp"

namespace cuvet::report {

// All but the flags themselves, which go to stdout alone.
void write_advice_notes(Page& page, const flags::FlagsAdvice& advice);
void write_too_old_drivers(Page& page, const std::vector<Target>& nodes,
                           const flags::FlagsAdvice& advice);
void write_flags_explanation(Page& page, const flags::FlagsExplanation& result);

}  // namespace cuvet::report
