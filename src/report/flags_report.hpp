#pragma once

#include "advice/advise_flags.hpp"
#include "advice/explain_flags.hpp"
#include "report/page.hpp"

namespace cuvet {

// All but the flags themselves, which go to stdout alone.
void write_advice_notes(Page& page, const FlagsAdvice& advice);
std::string advice_json(const FlagsAdvice& advice);

void write_flags_explanation(Page& page, const FlagsExplanation& result);
std::string flags_explanation_json(const FlagsExplanation& result);

}  // namespace cuvet
