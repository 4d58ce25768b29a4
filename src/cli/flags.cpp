#include "app/targets.hpp"
#include "base/error.hpp"
#include "cli/command.hpp"
#include "platform/terminal.hpp"
#include "report/flags_report.hpp"
#include "rules/target.hpp"

namespace cuvet::cli {
namespace {

int print_advice(const Arguments& args, const advice::FlagsAdvice& advice) {
  if (args.json()) {
    print(report::advice_json(advice));
  } else {
    if (!advice.flags.empty()) print(advice.flags + "\n");
    report::Page notes(false);
    report::write_advice_notes(notes, advice);
    platform::write_error(notes.text());
  }
  return advice.flags.empty() ? kExitProblem : kExitOk;
}

// No flags help where the toolkit itself is too new for a node's driver.
bool suits_fleet(const advice::FlagsAdvice& advice, const std::vector<Target>& fleet) {
  if (!advice.toolkit || advice.flags.empty()) return true;
  const auto floor = rules::runtime_floor(advice.toolkit->version, false);
  report::Page notes(false);
  for (const Target& target : fleet) {
    if (!floor || rules::meets(target.driver, *floor)) continue;
    notes.line(
        format("error: programs from toolkit {} will not start on {}; use --toolkit {} or earlier, "
               "or update that driver",
               advice.toolkit->version.str(), target.label(), target.driver.cuda().str()));
  }
  platform::write_error(notes.text());
  return notes.text().empty();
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
    const int code = print_advice(args, advice);
    return suits_fleet(advice, fleet) ? code : kExitProblem;
  }
  const advice::FlagsExplanation result = advice::explain_flags(*text, style, toolkit);
  print_report(args, result, report::write_flags_explanation, report::flags_explanation_json);
  return result.refused ? kExitProblem : kExitOk;
}

}  // namespace

Command flags_command() {
  return {"flags",
          "Give the build flags for some GPUs, or say what given flags cover",
          {{"--gpu", "GPU", "A name or capability; may be repeated", true},
           {"--fleet", "FILE", "The GPUs of a fleet file, as for check", true},
           {"--explain", "FLAGS", "nvcc's flags, or a CMake or PyTorch list, in quotes"},
           {"--toolkit", "VERSION", "Default: that of the nvcc on the path"},
           {"--for", "TOOL", "nvcc, cmake or torch"}},
          flags_main};
}

}  // namespace cuvet::cli
