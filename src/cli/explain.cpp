#include "advice/explain.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "platform/file.hpp"
#include "report/explain_report.hpp"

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
  return {
      "explain",
      "Explain a CUDA error, a log, a reason code, a GPU, a driver or a toolkit",
      {{"TEXT", "TEXT", "A code, name, message or version, or - for a log on stdin", true, true}},
      explain_main};
}

}  // namespace cuvet::cli
