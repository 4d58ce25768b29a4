// Commands are described as data. The parser, the man page and the completions all read that.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/requirements.hpp"
#include "app/targets.hpp"
#include "platform/terminal.hpp"
#include "report/text/page.hpp"

namespace cuvet::cli {

enum ExitCode { kExitOk = 0, kExitProblem = 1, kExitUsage = 2, kExitUnknown = 3 };

struct Option {
  std::string name;   // "--gpu", "-o,--output", or "PATH" for words without a flag
  std::string value;  // what it takes, or empty for a switch
  std::string help;
  bool repeats = false;
  bool required = false;

  std::string long_name() const { return name.substr(name.rfind(',') + 1); }
};

inline Option json_option() { return {"--json", "", "Write JSON instead of text"}; }

Option catalog_option();
// Those of pip install that a pasted line may have.
std::vector<Option> pip_options();
// --gpu, --driver, --cpu and --fleet, put after the first `after` of `options`.
std::vector<Option> with_target_options(std::vector<Option> options, size_t after,
                                        std::string_view gpu_default, std::string_view driver_help);
Option used_option(std::string help);
// Those that say where requirements are to be installed, added to `options`.
std::vector<Option> with_requirement_options(std::vector<Option> options);

class Arguments {
 public:
  // By the option's last name.
  std::map<std::string, std::vector<std::string>, std::less<>> given;

  const std::vector<std::string>& all(std::string_view name) const;
  bool has(std::string_view name) const { return !all(name).empty(); }
  std::optional<std::string> one(std::string_view name) const;
  const std::string& required(std::string_view name) const { return all(name).back(); }
  // From those of the target flags that the command has.
  app::TargetRequest targets() const;
  app::CatalogRequest catalog() const;
  // A whole number from 1 up. Throws UsageError.
  std::optional<size_t> count(std::string_view name) const;
  bool json() const { return has("--json"); }
};

struct Command {
  std::string name;
  std::string help;
  std::vector<Option> options;  // every command also takes --json
  int (*run)(const Arguments&);
  bool takes_a_command = false;  // the words after `--` are its COMMAND, exactly as they are
  std::string job{};             // the heading under which --help lists it
  std::string example{};
};

const std::vector<Command>& commands();
Command check_command();
Command pick_command();
Command run_command();
Command catalog_command();
Command diff_command();
Command inspect_command();
Command limits_command();
Command doctor_command();
Command warm_command();
Command repair_command();
Command slim_command();
Command flags_command();
Command explain_command();

// A page that is coloured if that stream is a terminal and NO_COLOR is not set.
report::Page new_page(platform::Stream stream = platform::Stream::output);
void print(std::string_view text);
inline void print(const report::Page& page) { print(page.text()); }

// Prints `result` as JSON or as text, whichever was asked for.
template <typename Result>
void print_report(const Arguments& args, const Result& result,
                  void (*write)(report::Page&, const Result&), std::string (*json)(const Result&)) {
  if (args.json()) return print(json(result));
  report::Page page = new_page();
  write(page, result);
  print(page);
}

// The same for a text that --verbose makes longer.
template <typename Result>
void print_report(const Arguments& args, const Result& result,
                  void (*write)(report::Page&, const Result&, bool),
                  std::string (*json)(const Result&)) {
  if (args.json()) return print(json(result));
  report::Page page = new_page();
  write(page, result, args.has("--verbose"));
  print(page);
}

}  // namespace cuvet::cli
