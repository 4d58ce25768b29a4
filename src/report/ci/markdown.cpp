#include "report/ci/markdown.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "report/answer.hpp"
#include "report/remedy_command.hpp"
#include "report/remedy_words.hpp"
#include "rules/jetson.hpp"
#include "rules/target.hpp"

namespace cuvet::report {
namespace {

// Entities keep markup and addresses from being seen. Mentions, e-mail addresses and references
// are looked for after entities are read, but within one run of text, which a span ends.
std::string markdown_text(std::string_view text) {
  std::string out;
  const std::string plain = "   " + printable(text) + " ";
  for (size_t i = 3; i + 1 < plain.size(); ++i) {
    const char c = plain[i];
    const auto is_word = [](char other) { return is_letter(other) || is_digit(other); };
    const bool harmless = (c == '_' && is_word(plain[i - 1]) && is_word(plain[i + 1])) ||
                          (c == ':' && plain[i + 1] == ' ');
    const bool links = c == '@' || c == '#' ||
                       (c == '.' && lower(plain.substr(i - 3, 3)) == "www") ||
                       (c == ':' && plain[i + 1] == '/');
    const std::string entity = format("&#{};", static_cast<int>(c));
    out += links ? "<span>" + entity + "</span>"
           : !harmless && contains("<>&[]|*_`\\~!$:", std::string_view(&c, 1)) ? entity
                                                                               : std::string(1, c);
  }
  return out;
}

std::string markdown_row(const std::vector<std::string>& cells) {
  return format("| {} |\n", join(cells, " | "));
}

std::string markdown_head(const std::vector<std::string>& titles) {
  return format("{}|{}|\n", markdown_row(titles),
                join(std::vector<std::string>(titles.size(), "---"), "|"));
}

std::string verdict_cell(Verdict verdict) {
  return runs(verdict) ? name_of(verdict) : format("**{}**", name_of(verdict));
}

std::string remedy_list(const char* title, const std::vector<Remedy>& remedies) {
  std::vector<std::string> items;
  for (const Remedy& remedy : remedies) {
    const std::string command = command_of(remedy);
    std::string item = format("- {}\n{}", markdown_text(text_of(remedy)),
                              command.empty() ? "" : format("\n      {}\n\n", printable(command)));
    if (std::ranges::count(items, item) == 0) items.push_back(std::move(item));
  }
  return items.empty() ? "" : format("\n### {}\n\n{}", title, join(items, ""));
}

std::string kind_cell(const CheckResult& check, size_t kind) {
  return markdown_text(check.results[kind].target.gpu.label() +
                       (check.fleet.empty() ? "" : ", " + size_of_kind(check.fleet[kind])));
}

std::string verdict_table(const CheckResult& check) {
  std::string out = markdown_head({"GPU", "Driver", "Verdict", "Minimum driver", "Why"});
  std::vector<Remedy> fixes;
  for (size_t kind = 0; kind < check.results.size(); ++kind) {
    const TargetResult& result = check.results[kind];
    std::vector<std::string> why;
    for (const PackageResult& package : result.packages) {
      const FileResult& worst = result.files[package.files[0]];
      if (package.verdict > Verdict::native)
        why.push_back(
            markdown_text(format("{}: {}", worst.file->shown(), rules::summary_of(worst.reason))));
      for (const Finding& finding : worst.findings) {
        if (!runs(package.verdict) && finding.severity == Severity::error &&
            !finding.remedies.empty())
          fixes.push_back(finding.remedies[0]);
      }
    }
    const std::string_view examples = check.survey ? rules::example_gpus(result.target.gpu.cc) : "";
    out +=
        markdown_row({kind_cell(check, kind) + (examples.empty() ? "" : format(" ({})", examples)),
                      markdown_text(result.target.driver.text), verdict_cell(result.verdict),
                      result.min_driver ? result.min_driver->text : "none", join_some(why, 5)});
  }
  if (check.survey) return out;
  return out +
         (check.fleet.empty() ? remedy_list("Fixes", fixes) : remedy_list("Plan", check.plan));
}

std::string upgrade_table(const CheckResult& check, const Upgrade& upgrade) {
  std::string rows;
  for (const PackageChange& change : upgrade.changes) {
    if (word_for(change).empty()) continue;
    rows += markdown_row({kind_cell(check, change.kind),
                          markdown_text(check.results[change.kind].target.driver.text),
                          markdown_text(change.package), std::string(word_for(change)),
                          verdict_cell(change.before), verdict_cell(change.after),
                          markdown_text(detail_of(change))});
  }
  if (rows.empty()) return {};
  return markdown_head({"GPU", "Driver", "Package", "Change", "Before", "After", "Why"}) + rows +
         remedy_list("Plan", upgrade.plan);
}

std::string minimum_driver_cell(const TargetResult& result) {
  if (!result.min_driver) return "";
  const DriverBranch* branch = rules::branch_of(rules::branch_number(*result.min_driver));
  const DriverBranch& last = rules::last_branch_for(result.target.gpu);
  if (branch != nullptr && rules::is_jetson(result.target.cc()))
    return format("JetPack {}", rules::first_jetpack_with(branch->cuda, result.target.cc()));
  return result.min_driver->text + (&last == &rules::driver_branches().back()
                                        ? ""
                                        : format(", up to branch {}", last.number));
}

// An older Jetson gets no JetPack with a later CUDA.
bool has_its_driver(const TargetResult& result) {
  const DriverBranch* branch =
      result.min_driver ? rules::branch_of(rules::branch_number(*result.min_driver)) : nullptr;
  return !rules::is_jetson(result.target.cc()) ||
         (branch != nullptr &&
          !rules::first_jetpack_with(branch->cuda, result.target.cc()).empty());
}

}  // namespace

std::string check_markdown(const CheckResult& check) {
  const bool only_survey =
      check.survey && check.driver_failures.empty() && check.path_errors.empty();
  const Answer answer = answer_of(check);
  std::string out = format("## cuvet: {}\n\n", only_survey ? "every architecture" : answer.word);
  if (!check.fleet.empty() || check.upgrade) out += markdown_text(answer.text) + "\n\n";
  for (const Finding& finding : check.driver_failures)
    out += format("No CUDA program runs on this machine: {}\n\n", markdown_text(finding.message));
  for (const auto& [path, finding] : check.path_errors)
    out += format("Too large: {}\n\n", markdown_text(format("{}: {}", path, finding.message)));
  for (const UnreadNodes& nodes : check.unread)
    out += format("Not read: {}\n\n", markdown_text(nodes.text()));
  out += check.upgrade ? upgrade_table(check, *check.upgrade) : verdict_table(check);
  for (const std::string& note : check.notes) out += format("\nNote: {}\n", markdown_text(note));
  return out;
}

std::string difference_markdown(const Difference& difference) {
  std::vector<std::string> lost;
  for (const Capability cc : difference.with(Change::lost)) lost.push_back(cc.sm());
  const bool known = difference.problems.empty() && difference.with(Change::unknown).empty();
  std::string out = format("## cuvet diff: {}\n", !lost.empty() ? "lost " + join(lost, ", ")
                                                  : known       ? "no GPU lost"
                                                                : "unknown");
  for (const std::string& problem : difference.problems)
    out += format("\nNot read: {}\n", markdown_text(problem));
  const auto floor_text = [](const std::optional<DriverFloor>& floor) {
    return floor ? floor->text : "none";
  };
  std::string rows;
  for (const GpuChange& gpu : difference.gpus) {
    if (gpu.change == Change::same && floor_text(gpu.driver_before) == floor_text(gpu.driver_after))
      continue;
    const std::string_view examples = rules::example_gpus(gpu.cc);
    rows += markdown_row(
        {markdown_text(gpu.asked
                           ? gpu.asked->label()
                           : gpu.cc.sm() + (examples.empty() ? "" : format(" ({})", examples))),
         gpu.change == Change::lost ? "**lost**" : name_of(gpu.change), name_of(gpu.before),
         name_of(gpu.after), floor_text(gpu.driver_before), floor_text(gpu.driver_after)});
  }
  if (!rows.empty())
    out +=
        "\n" +
        markdown_head({"GPU", "Change", "Old", "New", "Old minimum driver", "New minimum driver"}) +
        rows;
  rows.clear();
  for (const SizeChange& size : difference.sizes) {
    if (size.before != size.after)
      rows += markdown_row(
          {markdown_text(size.target), human_bytes(size.before), human_bytes(size.after)});
  }
  return rows.empty() ? out : out + "\n" + markdown_head({"Target", "Old size", "New size"}) + rows;
}

std::string gpu_table_markdown(const CheckResult& check) {
  std::string out = markdown_head({"Architecture", "GPUs", "Support", "Minimum driver"});
  std::vector<std::string> unsupported;
  for (const TargetResult& result : check.supported) {
    const Capability cc = result.target.gpu.cc;
    const std::vector<std::string_view> names = rules::well_known_gpus(cc);
    if (result.verdict == Verdict::fails || (runs(result.verdict) && !has_its_driver(result))) {
      unsupported.push_back(format("{} ({})", names[0], cc.sm()));
      continue;
    }
    out += markdown_row({format("{} ({})", rules::find_architecture(cc)->name, cc.sm()),
                         join({names.begin(), names.end()}, ", "),
                         result.verdict == Verdict::native ? "native"
                         : result.verdict == Verdict::jit  ? "compiled from PTX at the first start"
                         : result.verdict == Verdict::partial ? "some kernels fail"
                         : result.verdict == Verdict::unknown ? "not known"
                                                              : "no kernels of its own",
                         minimum_driver_cell(result)});
  }
  return unsupported.empty() ? out
                             : out + format("\nNot supported: {}.\n", join(unsupported, ", "));
}

}  // namespace cuvet::report
