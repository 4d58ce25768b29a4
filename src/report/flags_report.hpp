#pragma once

#include "advice/advise_flags.hpp"
#include "advice/explain_flags.hpp"
#include "report/text/page.hpp"

namespace cuvet::report {

// All but the flags themselves, which go to stdout alone.
void write_advice_notes(Page& page, const advice::FlagsAdvice& advice);
std::string advice_json(const advice::FlagsAdvice& advice);

void write_flags_explanation(Page& page, const advice::FlagsExplanation& result);
std::string flags_explanation_json(const advice::FlagsExplanation& result);

}  // namespace cuvet::report
