#include "app/targets.hpp"
#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "report/warm_report.hpp"

namespace cuvet::cli {
namespace {

// An interrupt needs no handler: workers die with this process, and what is in the cache stays.
int warm_main(const Arguments& args) {
  Progress progress;
  const machine::WarmResult result =
      machine::warm(args.all("PATH"), app::choose_targets({}),
                    {args.has("--status"), args.count("--jobs"),
                     std::chrono::seconds(args.count("--timeout").value_or(3600)),
                     progress.reading(), [&](const std::string& text) { progress.set(text); }});
  progress.finish();
  print_report(args, result, report::write_warming, report::warming_json);
  if (!result.status_only && (result.cached_count() < result.modules.size() ||
                              (result.modules.empty() && result.verdict >= Verdict::partial)))
    return kExitProblem;
  return result.verdict == Verdict::unknown ? kExitUnknown : kExitOk;
}

}  // namespace

Command warm_command() {
  return {"warm",
          "Fill the driver's JIT cache on all cores, so that the first start is quick",
          {{"PATH", "PATH", "Binaries, folders or packages", true, true},
           {"--status", "", "Only say how much is already cached"},
           {"--jobs", "N",
            "At most this many worker processes. Default: one a core, within free memory"},
           {"--timeout", "SECONDS", "Give up on a module after this long. Default: 3600"}},
          warm_main};
}

}  // namespace cuvet::cli
