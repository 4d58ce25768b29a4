#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/manual.hpp"
#include "platform/leftovers.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"
#include "platform/terminal.hpp"

namespace cuvet::cli {
namespace {

// Its shells leave wildcards to the program.
std::vector<std::string> as_windows_paths(const std::vector<std::string>& words,
                                          const Option& option) {
  std::vector<std::string> paths;
  for (const std::string& word : words) {
    const bool is_input = option.repeats || !option.name.starts_with('-');
    auto matches = is_input ? platform::paths_matching(word) : std::vector<std::string>();
    if (matches.empty() || (matches.size() > 1 && !option.repeats))
      matches = {platform::with_slashes(word)};
    paths.insert(paths.end(), matches.begin(), matches.end());
  }
  return paths;
}

void add_option(CLI::App& app, const Option& option, Arguments& arguments) {
  std::vector<std::string>& values = arguments.given[option.long_name()];
  if (option.value.empty()) {
    app.add_flag_callback(
        option.name, [&values] { values.emplace_back(); }, option.help);
    return;
  }
  const bool is_path = contains(" PATH FILE DIR TRACE OUT ", " " + option.value + " ");
  // A plain callback: CLI11's own conversion would take "[a,b]" for a list.
  CLI::Option* added = app.add_option(
      option.name,
      [&values, &option, is_path](const CLI::results_t& results) {
        values = kIsWindows && is_path ? as_windows_paths(results, option) : results;
        return true;
      },
      option.help);
  const bool flagged = option.name.starts_with('-');
  added->type_name(flagged ? option.value : "")->required(option.required);
  if (option.repeats) added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (option.repeats && !flagged) added->expected(1, -1)->allow_extra_args();
}

int complain(std::string_view message, int code) {
  platform::write_error(format("cuvet: {}\n", printable(without_secrets(message))));
  return code;
}

int run(int argc, char** argv) {
  CLI::App app("Will this CUDA program run on that GPU with that driver?", "cuvet");
  app.set_version_flag("--version", "cuvet " CUVET_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  if (argc < 2 || argv[1][0] == '-') app.get_formatter()->column_width(18);
  app.allow_windows_style_options(false);  // /tmp is a path on Windows too
  std::string generate;
  app.add_option("--generate", generate,
                 "Print a reference or completions: man, markdown, reasons, bash, zsh or fish");
  const std::string_view wanted = argc > 1 ? argv[1] : "";
  const Command* chosen = nullptr;
  Arguments arguments;
  for (const Command& command : commands()) {
    if (wanted.starts_with('-') || wanted.empty())
      app.add_subcommand(command.name, format("{}\n  {}", command.help, command.example))
          ->group(command.job);
    if (command.name != wanted) continue;
    CLI::App* sub = app.add_subcommand(command.name, command.help);
    sub->footer("Example:\n  " + command.example);
    chosen = &command;
    for (const Option& option : command.options) add_option(*sub, option, arguments);
    add_option(*sub, json_option(), arguments);
  }
  if (chosen == nullptr && !wanted.empty() && !wanted.starts_with('-')) {
    return complain(format("'{}' is not a command. To judge a file, run: cuvet check {}", wanted,
                           shell_word(wanted)),
                    kExitUsage);
  }
  char** const end = argv + argc;
  char** const dashes = chosen != nullptr && chosen->takes_a_command
                            ? std::find(argv, end, std::string_view("--"))
                            : end;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    return complain(format("{} (see cuvet {}--help)", error.what(),
                           chosen == nullptr ? "" : chosen->name + " "),
                    kExitUsage);
  }
  if (dashes != end) std::copy(dashes + 1, end, std::back_inserter(arguments.given["COMMAND"]));
  if (chosen != nullptr) return chosen->run(arguments);
  if (!generate.empty()) return print(generated_manual(generate)), kExitOk;
  platform::write_error(app.help());
  return kExitUsage;
}

}  // namespace
}  // namespace cuvet::cli

int main(int argc, char** argv) {
  using namespace cuvet;
  using namespace cuvet::cli;
  platform::exit_on_mapping_fault("cuvet: a file changed or became unreadable while it was read\n",
                                  kExitUnknown);
  platform::remove_leftovers_on_interrupt();
  try {
    std::vector<std::string> words = platform::program_arguments(argc, argv);
    std::vector<char*> pointers;
    for (std::string& word : words) pointers.push_back(word.data());
    return run(static_cast<int>(pointers.size()), pointers.data());
  } catch (const UsageError& error) {
    return complain(error.what(), kExitUsage);
  } catch (const IoError& error) {
    return complain(error.what(), kExitUsage);
  } catch (const std::bad_alloc&) {
    return complain("there is not enough memory to go on", kExitUnknown);
  } catch (const std::exception& error) {
    return complain(error.what(), kExitUnknown);
  }
}
