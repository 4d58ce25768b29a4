#include "app/advice_commands.hpp"
#include "base/error.hpp"
#include "cli/command.hpp"
#include "platform/terminal.hpp"
#include "report/json/flags_json.hpp"
#include "report/text/flags_text.hpp"

namespace cuvet::cli {
namespace {

int print_advice(const Arguments& args, const app::FlagsResult& result) {
  const auto& [advice, too_old] = result;
  report::Page notes(false);
  if (args.json()) {
    print(report::advice_json(advice));
  } else {
    if (!advice.flags.empty()) print(advice.flags + "\n");
    report::write_advice_notes(notes, advice);
  }
  report::write_too_old_drivers(notes, too_old, advice);
  platform::write_error(notes.text());
  return advice.flags.empty() || !too_old.empty() ? kExitProblem : kExitOk;
}

int flags_main(const Arguments& args) {
  const auto text = args.one("--explain");
  if ((args.has("--gpu") || args.has("--fleet")) == text.has_value())
    throw UsageError(
        "give either --gpu or --fleet, for the flags to build with, or --explain \"FLAGS\"");
  const app::FlagsOptions options{.style = args.one("--for"), .toolkit = args.one("--toolkit")};
  if (!text) return print_advice(args, app::run_flags(args.targets(), options));
  if (args.has("--driver"))
    throw UsageError(
        "--driver goes with --gpu or --fleet; --explain shows the driver that each GPU needs");
  const flags::FlagsExplanation result = app::run_flags_explain(*text, options);
  print_report(args, result, report::write_flags_explanation, report::flags_explanation_json);
  return result.refused ? kExitProblem : kExitOk;
}

}  // namespace

Command flags_command() {
  return {.name = "flags",
          .help = "Give the build flags for some GPUs, or say what given flags cover",
          .options = with_target_options(
              {{.name = "--explain",
                .value = "FLAGS",
                .help = "nvcc's flags, or a list for CMake, PyTorch or Visual Studio, in quotes; "
                        "or a .vcxproj file"},
               {.name = "--toolkit",
                .value = "VERSION",
                .help = "Default: that of the nvcc on the path"},
               {.name = "--for", .value = "TOOL", .help = "nvcc, cmake, torch or msbuild"}},
              0, "", "It must start what is built"),
          .run = flags_main};
}

}  // namespace cuvet::cli
