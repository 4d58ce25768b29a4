#include "advice/explain.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "platform/file.hpp"
#include "report/json/explain_json.hpp"
#include "report/text/explain_text.hpp"

namespace cuvet::cli {
namespace {

constexpr uint64_t kMaxLogBytes = 256 * kMiB;

int explain_main(const Arguments& args) {
  std::string text = join(args.all("TEXT"), " ");
  if (text == "-") text = platform::read_input(text, kMaxLogBytes, "the standard input");
  print_report(args, advice::explain(text), report::write_readings, report::readings_json);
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
