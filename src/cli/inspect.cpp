#include "app/inspect.hpp"

#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "report/json/inspect_json.hpp"
#include "report/text/inspect_text.hpp"

namespace cuvet::cli {
namespace {

int inspect_main(const Arguments& args) {
  Progress progress;
  const app::Inspection inspection =
      app::run_inspect(args.all("PATH"), {.kernels = args.has("--kernels"),
                                          .sizes = args.has("--sizes"),
                                          .export_to = args.one("--extract"),
                                          .save_to = args.one("--save"),
                                          .on_progress = progress.reading()});
  progress.finish();
  print_report(args, inspection, report::write_inspection, report::inspect_json);
  return inspection.program->has_problem() ? kExitUnknown : kExitOk;
}

}  // namespace

Command inspect_command() {
  return {
      .name = "inspect",
      .help = "List the device code in files",
      .options = {{.name = "PATH",
                   .value = "PATH",
                   .help = "Binaries, folders, wheels, other archives or container images",
                   .repeats = true,
                   .required = true},
                  {.name = "--kernels",
                   .help = "List each kernel's registers, shared memory, stack and launch bounds"},
                  {.name = "--sizes",
                   .help = "Show bytes per architecture and the largest kernels"},
                  {.name = "--extract",
                   .value = "DIR",
                   .help = "Write every cubin and PTX into this folder"},
                  {.name = "--save",
                   .value = "FILE",
                   .help = "Save the facts, for check and diff to judge in place of the files"}},
      .run = inspect_main};
}

}  // namespace cuvet::cli
