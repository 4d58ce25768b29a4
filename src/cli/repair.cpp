#include "app/rewrite_commands.hpp"
#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "report/json/rewrite_json.hpp"
#include "report/text/rewrite_text.hpp"

namespace cuvet::cli {
namespace {

int repair_main(const Arguments& args) {
  Progress progress;
  const rewrite::RewriteResult result =
      app::run_repair(args.required("PATH"), args.required("--output"), args.targets(),
                      {args.one("--ptxas"), [&](const std::string& text) { progress.set(text); }});
  progress.finish();
  print_report(args, result, report::write_rewrite, report::rewrite_json);
  return result.done() ? kExitOk : kExitProblem;
}

}  // namespace

Command repair_command() {
  return {
      .name = "repair",
      .help = "Write a copy that runs from cubins, by compiling its PTX ahead of time",
      .options = {{.name = "PATH",
                   .value = "PATH",
                   .help = "An ELF file, fat binary, static library, wheel or folder",
                   .required = true},
                  {.name = "--gpu",
                   .value = "GPU",
                   .help = "A GPU to add cubins for",
                   .repeats = true,
                   .required = true},
                  {.name = "--driver",
                   .value = "DRIVER",
                   .help = "The oldest driver that must load the result. Default: the newest"},
                  {.name = "--ptxas",
                   .value = "FILE",
                   .help = "The compiler to use. Default: one from PATH, CUDA_HOME, pip or conda"},
                  {.name = "-o,--output",
                   .value = "OUT",
                   .help = "The file or folder to write",
                   .required = true}},
      .run = repair_main};
}

}  // namespace cuvet::cli
