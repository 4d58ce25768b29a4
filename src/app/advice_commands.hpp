#pragma once

#include "advice/advise_flags.hpp"
#include "advice/explain_flags.hpp"
#include "advice/reading.hpp"
#include "app/targets.hpp"

namespace cuvet::app {

// As the user typed them.
struct FlagsOptions {
  std::optional<std::string> style;
  std::optional<std::string> toolkit;
};

struct FlagsResult {
  advice::FlagsAdvice advice;
  std::vector<Target> too_old;  // nodes whose driver no flags for that toolkit help
};

FlagsResult run_flags(const TargetRequest& targets, const FlagsOptions& options);
advice::FlagsExplanation run_flags_explain(const std::string& flags, const FlagsOptions& options);
// "-" stands for the log on the standard input.
std::vector<advice::Reading> run_explain(const std::string& text);

}  // namespace cuvet::app
