#include "app/targets.hpp"
#include "base/error.hpp"
#include "cli/command.hpp"
#include "platform/terminal.hpp"
#include "report/json/flags_json.hpp"
#include "report/text/flags_text.hpp"
#include "rules/target.hpp"

namespace cuvet::cli {
namespace {

int print_advice(const Arguments& args, const advice::FlagsAdvice& advice,
                 const std::vector<Target>& too_old) {
  report::Page notes(false);
  if (args.json()) {
    print(report::advice_json(advice));
  } else {
    if (!advice.flags.empty()) print(advice.flags + "\n");
    report::write_advice_notes(notes, advice);
  }
  if (advice.toolkit) report::write_too_old_drivers(notes, too_old, *advice.toolkit);
  platform::write_error(notes.text());
  return advice.flags.empty() || !too_old.empty() ? kExitProblem : kExitOk;
}

int flags_main(const Arguments& args) {
  std::vector<Gpu> gpus;
  for (const std::string& name : args.all("--gpu")) gpus.push_back(rules::parse_gpu(name));
  const auto fleet = args.has("--fleet")
                         ? app::choose_targets({.fleets = args.all("--fleet")}).targets
                         : std::vector<Target>();
  for (const Target& target : fleet) gpus.push_back(target.gpu);
  const auto text = args.one("--explain");
  if (gpus.empty() != text.has_value())
    throw UsageError(
        "give either --gpu or --fleet, for the flags to build with, or --explain \"FLAGS\"");
  std::optional<advice::FlagStyle> style;
  if (const auto name = args.one("--for")) style = advice::parse_flag_style(*name);
  const auto toolkit = advice::choose_toolkit(args.one("--toolkit"));
  if (!text) {
    const advice::FlagsAdvice advice =
        advice::advise_flags(gpus, style.value_or(advice::FlagStyle::nvcc), toolkit);
    return print_advice(args, advice, advice::with_too_old_driver(fleet, advice));
  }
  const advice::FlagsExplanation result = advice::explain_flags(*text, style, toolkit);
  print_report(args, result, report::write_flags_explanation, report::flags_explanation_json);
  return result.refused ? kExitProblem : kExitOk;
}

}  // namespace

Command flags_command() {
  return {.name = "flags",
          .help = "Give the build flags for some GPUs, or say what given flags cover",
          .options = {{.name = "--gpu",
                       .value = "GPU",
                       .help = "A name or capability; may be repeated",
                       .repeats = true},
                      {.name = "--fleet",
                       .value = "FILE",
                       .help = "The GPUs of a fleet file, as for check",
                       .repeats = true},
                      {.name = "--explain",
                       .value = "FLAGS",
                       .help = "nvcc's flags, or a CMake or PyTorch list, in quotes"},
                      {.name = "--toolkit",
                       .value = "VERSION",
                       .help = "Default: that of the nvcc on the path"},
                      {.name = "--for", .value = "TOOL", .help = "nvcc, cmake or torch"}},
          .run = flags_main};
}

}  // namespace cuvet::cli
