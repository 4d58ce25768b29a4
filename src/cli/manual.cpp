#include "cli/manual.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "rules/tables.hpp"

namespace cuvet::cli {
namespace {

std::vector<Option> flags_of(const Command& command) {
  std::vector<Option> flags = command.options;
  std::erase_if(flags, [](const Option& option) { return !option.name.starts_with('-'); });
  flags.push_back(json_option());
  return flags;
}

std::string roff(std::string_view text) {
  std::string out = "\\&";
  for (const char c : text) out += c == '-' ? "\\-" : c == '\\' ? "\\e" : std::string(1, c);
  return out;
}

std::string man_page() {
  std::string out =
      ".TH CUVET 1\n.SH NAME\ncuvet \\- will this CUDA program run on that GPU with that driver?\n"
      ".SH SYNOPSIS\n.B cuvet\n.I COMMAND\n[options]\n.SH COMMANDS\n";
  for (const Command& command : commands()) {
    out += format(".SS cuvet {}\n{}. For example:\n.IP\n{}\n", command.name, roff(command.help),
                  roff(command.example));
    for (const Option& option : command.options) {
      out += format(".TP\n.B {}\n{}\n",
                    roff(option.name + (option.name.starts_with('-') ? " " + option.value : "")),
                    roff(option.help));
    }
  }
  return out +
         ".SH OUTPUT\nEvery command takes \\-\\-json. NO_COLOR is honoured.\n.SH EXIT STATUS\n"
         "0: it runs, or the command did its job. 1: it does not, or a problem was found.\n"
         "2: wrong usage, or a path that cannot be opened. 3: unknown.\n";
}

// In a table's cell, these would be taken for markup.
std::string markdown_text(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (contains("|*[]<_", {&c, 1})) out += '\\';
    out += c;
  }
  return out;
}

std::string markdown_reference() {
  std::string out =
      "<!-- Made by: cuvet --generate markdown -->\n# Commands and flags\n\n"
      "Every command also takes `--json`. [Conventions](conventions.md) has the exit codes, the "
      "variables, and the ways to name a GPU or a driver.\n";
  for (const Command& command : commands()) {
    out += format("\n## cuvet {}\n\n{}.\n\n```sh\n{}\n```\n\n| Argument | Meaning |\n|---|---|\n",
                  command.name, markdown_text(command.help), command.example);
    for (const Option& option : command.options) {
      const bool takes_a_value = option.name.starts_with('-') && !option.value.empty();
      out += format("| `{}{}` | {}.{} |\n", option.name, takes_a_value ? " " + option.value : "",
                    markdown_text(option.help), option.repeats ? " It may be repeated." : "");
    }
  }
  return out;
}

std::string reasons_reference() {
  std::string out =
      "<!-- Made by: cuvet --generate reasons -->\n# Reason codes\n\n"
      "Every finding has one of these codes, as in `error[no-image]`. A code is never renamed. "
      "`cuvet explain CODE` prints its entry.\n\n| Code | In short | What it means "
      "|\n|---|---|---|\n";
  for (const rules::ReasonText& reason : rules::reason_texts())
    out += format("| `{}` | {} | {} |\n", reason.code, markdown_text(reason.summary),
                  markdown_text(reason.explanation));
  return out;
}

std::string bash_completion() {
  std::vector<std::string> names;
  std::string cases;
  for (const Command& command : commands()) {
    std::vector<std::string> words;
    for (const Option& option : flags_of(command)) words.emplace_back(option.long_name());
    names.push_back(command.name);
    cases += format("    {}) words='{}' ;;\n", command.name, join(words, " "));
  }
  return format(
      "_cuvet() {{\n  local word=${{COMP_WORDS[COMP_CWORD]}} words='{}'\n"
      "  if ((COMP_CWORD > 1)); then\n    [[ $word == -* ]] || return 0\n    case "
      "${{COMP_WORDS[1]}} in\n{}    esac\n  fi\n"
      "  COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}}\ncomplete -o default -F _cuvet "
      "cuvet\n",
      join(names, " "), cases);
}

std::string zsh_completion() {
  std::string names;
  std::string cases;
  for (const Command& command : commands()) {
    names += " " + command.name;
    cases += format("  {}) _arguments", command.name);
    for (const Option& option : flags_of(command))
      cases += format(" '*{}{}'", option.long_name(), option.value.empty() ? "" : ":value:_files");
    cases += " '*:path:_files' ;;\n";
  }
  return format(
      "#compdef cuvet\nif ((CURRENT == 2)); then compadd{}; return; fi\ncase $words[2] "
      "in\n{}esac\n",
      names, cases);
}

std::string fish_completion() {
  std::string out;
  for (const Command& command : commands()) {
    out += format("complete -c cuvet -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
                  shell_word(command.help));
    for (const Option& option : flags_of(command)) {
      out += format("complete -c cuvet -n '__fish_seen_subcommand_from {}' -l {}{} -d {}\n",
                    command.name, option.long_name().substr(2), option.value.empty() ? "" : " -r",
                    shell_word(option.help));
    }
  }
  return out;
}

}  // namespace

std::string generated_manual(std::string_view kind) {
  if (kind == "man") return man_page();
  if (kind == "markdown") return markdown_reference();
  if (kind == "reasons") return reasons_reference();
  if (kind == "bash") return bash_completion();
  if (kind == "zsh") return zsh_completion();
  if (kind == "fish") return fish_completion();
  throw UsageError("--generate takes man, markdown, reasons, bash, zsh or fish");
}

}  // namespace cuvet::cli
