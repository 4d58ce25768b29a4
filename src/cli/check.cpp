#include "base/error.hpp"
#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "host/jit_cache.hpp"
#include "host/targets.hpp"
#include "report/check_json.hpp"
#include "report/check_text.hpp"

namespace cuvet {
namespace {

int check_exit_code(const CheckResult& check, bool fail_on_jit) {
  // Some architecture always fails, so in a survey only unreadable input is a problem.
  if (check.survey) return check.inventory->has_problem() ? kExitUnknown : kExitOk;
  const Verdict verdict = check.verdict();
  if (verdict == Verdict::unknown) return kExitUnknown;
  return !runs(verdict) || (verdict == Verdict::jit && fail_on_jit) ? kExitProblem : kExitOk;
}

int check_main(const Arguments& args) {
  if (args.one("--fail-on").value_or("jit") != "jit")
    throw UsageError("--fail-on takes only 'jit'");
  const ChosenTargets chosen =
      choose_targets({args.all("--gpu"), args.one("--driver"), args.all("--env")});
  Progress progress;
  CheckResult check = run_check(args.all("PATH"), chosen,
                                {args.has("--strict"), args.has("--deps"), progress.reading()});
  add_cache_findings(check, chosen);
  progress.finish();
  if (args.json()) {
    print(check_json(check, args.has("--modules")));
  } else {
    Page page = new_page();
    write_check(page, check, args.has("--modules"));
    print(page);
  }
  return check_exit_code(check, args.has("--fail-on"));
}

}  // namespace

Command check_command() {
  return {"check",
          "Say whether files run on a GPU with a driver, why not, and what to do",
          {{"PATH", "PATH", "Binaries, folders, wheels, other archives or container images", true,
            true},
           {"--gpu", "GPU",
            "A name or capability: H100, 'RTX 3080', sm_86. Default: this machine's GPUs", true},
           {"--driver", "DRIVER", "535.104.05, R535, or the CUDA version that nvidia-smi shows"},
           {"--env", "NAME=VALUE", "A variable that the program will run with", true},
           {"--deps", "",
            "Follow libraries as the loader would. Default for this machine's GPUs and in images"},
           {"--strict", "", "Count modules meant for other GPUs as failures"},
           {"--fail-on", "jit", "Exit with 1 if PTX has to be compiled"},
           {"--modules", "", "Show what becomes of every module"}},
          check_main};
}

}  // namespace cuvet
