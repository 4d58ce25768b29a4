#pragma once

#include "advice/advise_flags.hpp"
#include "advice/explain_flags.hpp"

namespace cuvet::report {

std::string advice_json(const advice::FlagsAdvice& advice);
std::string flags_explanation_json(const advice::FlagsExplanation& result);

}  // namespace cuvet::report
