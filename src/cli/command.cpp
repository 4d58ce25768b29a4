#include "cli/command.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace cuvet {

const std::vector<std::string>& Arguments::all(std::string_view name) const {
  static const std::vector<std::string> none;
  const auto found = given.find(name);
  return found == given.end() ? none : found->second;
}

std::optional<std::string> Arguments::one(std::string_view name) const {
  return has(name) ? std::optional(all(name).back()) : std::nullopt;
}

std::optional<size_t> Arguments::count(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const auto number = parse_unsigned(all(name).back());
  if (!number || *number == 0 || *number > 1'000'000)
    throw UsageError(format("{} takes a whole number from 1 up", name));
  return number;
}

const std::vector<Command>& commands() {
  static const std::vector<Command> all{
      check_command(),  inspect_command(), limits_command(), doctor_command(), warm_command(),
      repair_command(), slim_command(),    diff_command(),   flags_command(),  explain_command()};
  return all;
}

Page new_page() {
  return Page(isatty(STDOUT_FILENO) != 0 && environment_variable("NO_COLOR").value_or("").empty() &&
              environment_variable("TERM") != "dumb");
}

void print(std::string_view text) { write_all(STDOUT_FILENO, text, "the output"); }

}  // namespace cuvet
