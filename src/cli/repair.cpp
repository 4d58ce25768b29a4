#include "rewrite/repair.hpp"

#include "app/targets.hpp"
#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "report/rewrite_report.hpp"

namespace cuvet::cli {
namespace {

int repair_main(const Arguments& args) {
  const ChosenTargets chosen = app::choose_targets({args.all("--gpu"), args.one("--driver")});
  Progress progress;
  const rewrite::RewriteResult result =
      rewrite::repair(args.all("PATH")[0], args.all("--output")[0], chosen.targets,
                      {args.one("--ptxas"), [&](const std::string& text) { progress.set(text); }});
  progress.finish();
  print_report(args, result, report::write_rewrite, report::rewrite_json);
  return result.done() ? kExitOk : kExitProblem;
}

}  // namespace

Command repair_command() {
  return {
      "repair",
      "Write a copy that runs from cubins, by compiling its PTX ahead of time",
      {{"PATH", "PATH", "An ELF file, fat binary, static library, wheel or folder", false, true},
       {"--gpu", "GPU", "A GPU to add cubins for", true, true},
       {"--driver", "DRIVER", "The oldest driver that must load the result. Default: the newest"},
       {"--ptxas", "FILE", "The compiler to use. Default: one from PATH, CUDA_HOME, pip or conda"},
       {"-o,--output", "OUT", "The file or folder to write", false, true}},
      repair_main};
}

}  // namespace cuvet::cli
