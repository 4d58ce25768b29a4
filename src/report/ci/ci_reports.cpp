#include "report/ci/ci_reports.hpp"

#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "report/json/json.hpp"
#include "rules/target.hpp"

namespace cuvet::report {
namespace {

// Entities, unlike backslashes, also keep a name from becoming a link or a mention.
std::string markdown_text(std::string_view text) {
  std::string out;
  const std::string plain = " " + printable(text) + " ";
  for (size_t i = 1; i + 1 < plain.size(); ++i) {
    const char c = plain[i];
    const auto is_word = [](char other) { return is_letter(other) || is_digit(other); };
    const bool harmless = (c == '_' && is_word(plain[i - 1]) && is_word(plain[i + 1])) ||
                          (c == ':' && plain[i + 1] == ' ');
    out += !harmless && contains("<>&[]|*_`\\~#!@$:", std::string_view(&c, 1))
               ? format("&#{};", static_cast<int>(c))
               : std::string(1, c);
  }
  return out;
}

std::string markdown_row(const std::vector<std::string>& cells) {
  return format("| {} |\n", join(cells, " | "));
}

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    uri += is_letter(c) || is_digit(c) || contains("/._-~", std::string_view(&c, 1))
               ? std::string(1, c)
               : format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

}  // namespace

std::string check_markdown(const CheckResult& check) {
  const bool only_survey = check.survey && check.driver_failures.empty();
  std::string out =
      format("## cuvet: {}\n\n", only_survey ? "every architecture" : name_of(check.verdict()));
  for (const Finding& finding : check.driver_failures)
    out += format("No CUDA program runs on this machine: {}\n\n", markdown_text(finding.message));
  out += markdown_row({"GPU", "Driver", "Verdict", "Minimum driver", "Why"}) +
         "|---|---|---|---|---|\n";
  std::set<std::string> fixes;
  for (const TargetResult& result : check.results) {
    std::vector<std::string> why;
    for (const PackageResult& package : result.packages) {
      const FileResult& worst = result.files[package.files[0]];
      if (package.verdict > Verdict::native)
        why.push_back(
            markdown_text(format("{}: {}", worst.file->shown(), rules::summary_of(worst.reason))));
      for (const Finding& finding : worst.findings) {
        if (runs(package.verdict) || finding.severity != Severity::error ||
            finding.remedies.empty() || check.survey)
          continue;
        const Remedy& remedy = finding.remedies[0];
        fixes.insert(format(
            "- {}\n{}", markdown_text(remedy.text),
            remedy.command.empty() ? "" : format("\n      {}\n\n", printable(remedy.command))));
      }
    }
    out += markdown_row(
        {markdown_text(result.target.gpu.label()), markdown_text(result.target.driver.text),
         format(fmt::runtime(runs(result.verdict) ? "{}" : "**{}**"), name_of(result.verdict)),
         result.min_driver ? result.min_driver->text : "none", join_some(why, 5)});
  }
  if (!fixes.empty()) out += "\n### Fixes\n\n" + join({fixes.begin(), fixes.end()}, "");
  return out;
}

std::string check_sarif(const CheckResult& check) {
  Json results = Json::array();
  std::set<std::string_view> used;
  const auto add = [&](Reason reason, const char* level, const std::string& text,
                       std::string_view path) {
    used.insert(reason.code);
    std::string escaped;  // brackets would make a link
    for (const char c : printable(text))
      escaped += (c == '[' || c == ']' ? "\\" : "") + std::string(1, c);
    const Json location = {{"physicalLocation", {{"artifactLocation", {{"uri", uri_of(path)}}}}}};
    results.push_back({{"ruleId", reason.code},
                       {"level", level},
                       {"message", {{"text", escaped}}},
                       {"locations", Json::array({location})}});
  };
  for (const Finding& finding : check.driver_failures)
    add(finding.reason, "error", format("On this machine: {}.", finding.message),
        check.paths.at(0));
  for (const TargetResult& result : check.results) {
    for (const FileResult& file : result.files) {
      for (const Finding& finding : file.findings) {
        if (finding.severity == Severity::note) continue;
        std::string text =
            format("{} on {}: {}.", file.file->shown(), result.target.label(), finding.message);
        if (!finding.remedies.empty())
          text += format(" {} {}", finding.remedies[0].text, finding.remedies[0].command);
        add(finding.reason, file.optional || check.survey ? "note" : name_of(finding.severity),
            text, file.file->place.location.on_disk());
      }
    }
  }
  Json rules = Json::array();
  for (const rules::ReasonText& reason : rules::reason_texts()) {
    if (used.count(reason.code) == 0) continue;
    rules.push_back({{"id", reason.code},
                     {"shortDescription", {{"text", reason.summary}}},
                     {"fullDescription", {{"text", reason.explanation}}}});
  }
  const Json run = {{"tool", {{"driver", {{"name", "cuvet"}, {"rules", std::move(rules)}}}}},
                    {"results", std::move(results)}};
  return json_text({{"version", "2.1.0"}, {"runs", Json::array({run})}});
}

}  // namespace cuvet::report
