#include "app/advice_commands.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "report/json/explain_json.hpp"
#include "report/text/explain_text.hpp"

namespace cuvet::cli {
namespace {

int explain_main(const Arguments& args) {
  print_report(args, app::run_explain(join(args.all("TEXT"), " ")), report::write_readings,
               report::readings_json);
  return kExitOk;
}

}  // namespace

Command explain_command() {
  return {.name = "explain",
          .help = "Explain a CUDA error, a log, a reason code, a GPU, a driver or a toolkit",
          .options = {{.name = "TEXT",
                       .value = "TEXT",
                       .help = "A code, name, message or version, or - for a log on stdin",
                       .repeats = true,
                       .required = true}},
          .run = explain_main};
}

}  // namespace cuvet::cli
