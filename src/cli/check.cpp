#include <algorithm>

#include "base/error.hpp"
#include "cli/command.hpp"
#include "host/targets.hpp"
#include "judge/judge.hpp"
#include "judge/modules.hpp"
#include "report/check_json.hpp"
#include "report/check_text.hpp"
#include "scan/scan.hpp"

namespace cuvet {
namespace {

int check_exit_code(const CheckResult& check, const Inventory& inventory, bool fail_on_jit) {
  if (check.survey) {  // some architecture always fails, so only unreadable input is a problem
    const auto unread = [](const FileInventory& file) { return file.problem.has_value(); };
    return std::ranges::any_of(inventory.files, unread) ? kExitUnknown : kExitOk;
  }
  const Verdict verdict = check.verdict();
  if (verdict == Verdict::unknown) return kExitUnknown;
  return !runs(verdict) || (verdict == Verdict::jit && fail_on_jit) ? kExitProblem : kExitOk;
}

int run_check(const Arguments& args) {
  if (args.one("--fail-on").value_or("jit") != "jit")
    throw UsageError("--fail-on takes only 'jit'");
  const ChosenTargets chosen =
      choose_targets({args.all("--gpu"), args.one("--driver"), args.all("--env")});
  const JudgeOptions options{.strict = args.has("--strict")};
  const Inventory inventory =
      scan(args.all("PATH"), {.on_binary = [&](FileInventory& file, Bytes bytes) {
             gather_evidence(file, bytes, chosen.targets, options.strict);
           }});
  CheckResult check{.paths = args.all("PATH"), .survey = chosen.survey};
  for (const Target& target : chosen.targets)
    check.results.push_back(judge(inventory, target, options));
  if (args.json()) {
    print(check_json(check, args.has("--modules")));
  } else {
    Page page = new_page();
    write_check(page, check, args.has("--modules"));
    print(page);
  }
  return check_exit_code(check, inventory, args.has("--fail-on"));
}

}  // namespace

Command check_command() {
  return {
      "check",
      "Say whether files run on a GPU with a driver, why not, and what to do",
      {{"PATH", "PATH", "Programs, libraries, objects, fat binaries, cubins or PTX", true, true},
       {"--gpu", "GPU",
        "A name or capability: H100, 'RTX 3080', sm_86. Default: this machine's GPUs", true},
       {"--driver", "DRIVER", "535.104.05, R535, or the CUDA version that nvidia-smi shows"},
       {"--env", "NAME=VALUE", "A variable that the program will run with", true},
       {"--strict", "", "Count modules meant for other GPUs as failures"},
       {"--fail-on", "jit", "Exit with 1 if PTX has to be compiled"},
       {"--modules", "", "Show what becomes of every module"}},
      run_check};
}

}  // namespace cuvet
