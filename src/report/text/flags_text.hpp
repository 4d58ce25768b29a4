#pragma once

#include "advice/advise_flags.hpp"
#include "advice/explain_flags.hpp"
#include "report/text/page.hpp"

namespace cuvet::report {

// All but the flags themselves, which go to stdout alone.
void write_advice_notes(Page& page, const advice::FlagsAdvice& advice);
void write_too_old_drivers(Page& page, const std::vector<Target>& nodes,
                           const advice::ToolkitChoice& toolkit);
void write_flags_explanation(Page& page, const advice::FlagsExplanation& result);

}  // namespace cuvet::report
