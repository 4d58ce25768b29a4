#include "judge/check.hpp"
#include "app/targets.hpp"
#include "base/error.hpp"
#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "machine/jit_cache.hpp"
#include "platform/file.hpp"
#include "platform/paths.hpp"
#include "report/ci/ci_reports.hpp"
#include "report/html/html.hpp"
#include "report/json/check_json.hpp"
#include "report/text/check_text.hpp"
#include "source/contents.hpp"

namespace cuvet::cli {
namespace {

int check_exit_code(const CheckResult& check, bool fail_on_jit) {
  // Some architecture always fails, so in a survey only unreadable input is a problem.
  if (check.survey) return check.inventory->has_problem() ? kExitUnknown : kExitOk;
  const Verdict verdict = check.verdict();
  if (verdict == Verdict::unknown) return kExitUnknown;
  return !runs(verdict) || (verdict == Verdict::jit && fail_on_jit) ? kExitProblem : kExitOk;
}

// A slip such as `--html libfoo.so` must not cost anyone a binary.
void save_report(const std::string& path, std::string_view text) {
  const auto status = platform::find_status(path);
  if (status && status->kind == platform::PathKind::file &&
      source::is_worth_reading("", platform::MappedFile(path).bytes())) {
    throw UsageError(
        format("{} is a binary or an archive, and will not be overwritten with a report", path));
  }
  if (platform::is_stream(path)) return platform::append_to(path, text);
  platform::NewFile file(path);
  file.write(text);
  file.commit();
}

int check_main(const Arguments& args) {
  if (args.one("--fail-on").value_or("jit") != "jit")
    throw UsageError("--fail-on takes only 'jit'");
  ChosenTargets chosen = app::choose_targets(
      {args.all("--gpu"), args.one("--driver"), args.all("--env"), args.all("--fleet")});
  // The page's targets are judged in the same scan, and set aside afterwards.
  const auto asked = std::ssize(chosen.targets);
  if (args.has("--html"))
    std::ranges::copy(report::grid_targets(chosen.survey ? std::vector<Target>() : chosen.targets),
                      std::back_inserter(chosen.targets));
  Progress progress;
  CheckResult check = judge::run_check(
      args.all("PATH"), chosen, {args.has("--strict"), args.has("--deps"), progress.reading()});
  machine::add_cache_findings(check, chosen);
  const std::vector<TargetResult> grid(std::move_iterator(check.results.begin() + asked),
                                       std::move_iterator(check.results.end()));
  check.results.resize(asked);
  progress.finish();
  if (const auto path = args.one("--html")) save_report(*path, report::check_html(check, grid));
  if (const auto path = args.one("--markdown")) save_report(*path, report::check_markdown(check));
  if (const auto path = args.one("--sarif")) save_report(*path, report::check_sarif(check));
  if (args.json()) {
    print(report::check_json(check, args.has("--modules")));
  } else {
    report::Page page = new_page();
    report::write_check(page, check, args.has("--modules"));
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
           {"--fleet", "FILE",
            "Many nodes: nvidia-smi CSV, kubectl JSON, doctor snapshots or a list of names", true},
           {"--env", "NAME=VALUE", "A variable that the program will run with", true},
           {"--deps", "",
            "Follow libraries as the loader would. Default for this machine's GPUs and in images"},
           {"--strict", "", "Count modules meant for other GPUs as failures"},
           {"--fail-on", "jit", "Exit with 1 if PTX has to be compiled"},
           {"--modules", "", "Show what becomes of every module"},
           {"--html", "FILE", "Also write a page with a grid of GPUs by drivers"},
           {"--markdown", "FILE", "Also write a summary for CI"},
           {"--sarif", "FILE", "Also write the findings as SARIF"}},
          check_main};
}

}  // namespace cuvet::cli
