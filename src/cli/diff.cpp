#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "report/diff_report.hpp"

namespace cuvet::cli {
namespace {

int diff_main(const Arguments& args) {
  Progress progress;
  const judge::Difference difference =
      judge::compare_releases(args.all("OLD")[0], args.all("NEW")[0], progress.reading());
  progress.finish();
  print_report(args, difference, report::write_difference, report::difference_json);
  if (!difference.with(judge::Change::lost).empty()) return kExitProblem;
  return difference.problems.empty() && difference.with(judge::Change::unknown).empty()
             ? kExitOk
             : kExitUnknown;
}

}  // namespace

Command diff_command() {
  return {"diff",
          "Compare two releases: GPUs gained, lost or moved to JIT, minimum driver, and size",
          {{"OLD", "PATH", "A file, folder or package, or a saved `inspect --json` report", false,
            true},
           {"NEW", "PATH", "The same for the new release", false, true}},
          diff_main};
}

}  // namespace cuvet::cli
