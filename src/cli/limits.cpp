#include "base/limits.hpp"
#include "app/targets.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "report/json/limits_json.hpp"
#include "report/text/limits_text.hpp"

namespace cuvet::cli {
namespace {

std::optional<Dim3> shape_argument(const Arguments& args, const char* flag) {
  const auto text = args.one(flag);
  if (!text) return std::nullopt;
  const auto fields = split(*text, contains(*text, "x") ? 'x' : ',');
  fatbin::Extent sizes{1, 1, 1};
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string_view field = trim(fields[i]);
    const auto size = parse_unsigned(field);
    // A leading zero is a sign of "100,000".
    if (i > 2 || !size || *size > UINT32_MAX || (field.size() > 1 && field[0] == '0')) {
      throw UsageError(format(
          "{} takes X, X,Y or X,Y,Z, each under 2^32 and with no thousands separator, not '{}'",
          flag, *text));
    }
    sizes[i] = static_cast<uint32_t>(*size);
  }
  return Dim3{sizes[0], sizes[1], sizes[2]};
}

std::optional<uint64_t> shared_argument(const Arguments& args) {
  if (!args.has("--shared")) return std::nullopt;
  const std::string text = lower(args.all("--shared").back());
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto number = parse_unsigned(text.substr(0, digits));
  const std::string_view unit = trim(std::string_view(text).substr(digits));
  if (!number || *number > UINT32_MAX ||
      (!unit.empty() && unit != "k" && unit != "kb" && unit != "kib")) {
    throw UsageError(format("--shared takes bytes, as 65536 or 64KiB, not '{}'", text));
  }
  return *number * (unit.empty() ? 1 : kKiB);
}

int limits_main(const Arguments& args) {
  const app::LaunchQuestion question{args.one("--kernel").value_or(""),
                                     shape_argument(args, "--grid"),
                                     shape_argument(args, "--block"), shared_argument(args)};

  Progress progress;
  const app::LimitsResult result =
      app::run_limits(args.required("PATH"), args.targets(), question, progress.reading());
  progress.finish();
  print_report(args, result, report::write_limits, report::limits_json);
  const Verdict verdict = result.check.verdict();
  if (result.launch() == app::LaunchVerdict::over ||
      (result.kernels.empty() && verdict >= Verdict::partial))
    return kExitProblem;
  return verdict == Verdict::unknown ? kExitUnknown : kExitOk;
}

}  // namespace

Command limits_command() {
  return {
      .name = "limits",
      .help = "Show each kernel's launch limits on a GPU, or judge one launch",
      .options =
          {{.name = "PATH",
            .value = "PATH",
            .help = "A binary, folder or package",
            .required = true},
           {.name = "--gpu", .value = "GPU", .help = "A name or capability", .required = true},
           {.name = "--driver", .value = "DRIVER", .help = "Default: the newest for the GPU"},
           {.name = "--kernel", .value = "NAME", .help = "A symbol, a C++ name or a part of one"},
           {.name = "--grid", .value = "X,Y,Z", .help = "Blocks in the grid"},
           {.name = "--block", .value = "X,Y,Z", .help = "Threads in a block"},
           {.name = "--shared", .value = "BYTES", .help = "Dynamic shared memory: 65536 or 64KiB"}},
      .run = limits_main};
}

}  // namespace cuvet::cli
