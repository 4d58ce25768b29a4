#include "report/ci/sarif.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/archive/digest.hpp"
#include "report/json/json.hpp"
#include "report/remedy_command.hpp"
#include "report/remedy_words.hpp"
#include "rules/tables.hpp"

namespace cuvet::report {
namespace {

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    uri += is_letter(c) || is_digit(c) || contains("/._-~", std::string_view(&c, 1))
               ? std::string(1, c)
               : format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

// Brackets would make a link, and a backslash would undo their escape.
std::string message_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text))
    escaped += (c == '[' || c == ']' || c == '\\' ? "\\" : "") + std::string(1, c);
  return escaped;
}

using Written = std::pair<std::string, size_t>;

// A wheel that a requirement brings is not in the repository, but that requirement's line is.
const Written* line_that_brings(const CheckResult& check, const Part& file) {
  if (!check.catalog || check.catalog->places.empty() || file.place.rewritable ||
      std::ranges::count(check.paths, file.place.argument) > 0)
    return nullptr;
  const auto& places = check.catalog->places;
  const auto own = file.owner == nullptr ? places.end() : places.find(file.owner->name);
  return &(own == places.end() ? places.begin() : own)->second;
}

class SarifRun {
 public:
  // `identity` tells one alert from another, and stays the same from one release to the next.
  void add(Reason reason, const char* level, std::string_view text, std::string_view path,
           std::string_view identity, size_t line = 1) {
    used_.insert(reason.code);
    // A binary has no lines, but a region is required.
    const Json region = {
        {"startLine", line}, {"startColumn", 1}, {"endLine", line}, {"endColumn", 1}};
    const Json place = {{"artifactLocation", {{"uri", uri_of(path)}}}, {"region", region}};
    const std::string key = format("{}\n{}", reason.code, identity);
    const std::string hash = archive::sha256_in_hex(Bytes(key)).substr(0, 16);
    results_.push_back({{"ruleId", reason.code},
                        {"level", level},
                        {"message", {{"text", message_text(text)}}},
                        {"locations", Json::array({{{"physicalLocation", place}}})},
                        {"partialFingerprints",
                         {{"primaryLocationLineHash", format("{}:{}", hash, ++seen_[hash])}}}});
  }

  void add(const Finding& finding, const char* level, const Target& target,
           std::string_view subject, const Location& location, const Written* written = nullptr) {
    if (finding.severity == Severity::note) return;
    std::string text = format("{} on {}: {}.", subject, target.label(), finding.message);
    if (!finding.remedies.empty())
      text += format(" {} {}", text_of(finding.remedies[0]), command_of(finding.remedies[0]));
    add(finding.reason, level, trim(text), written == nullptr ? location.on_disk() : written->first,
        format("{}\n{}\n{}", target.gpu.label(), target.driver.assumed ? "" : target.driver.text,
               location.leaf()),
        written == nullptr ? 1 : written->second);
  }

  Json finish() {
    // GitHub refuses a run that has more.
    constexpr size_t kMostResults = 25'000;
    if (results_.size() > kMostResults) {
      std::stable_partition(results_.begin(), results_.end(),
                            [](const Json& each) { return each["level"] == "error"; });
      results_.resize(kMostResults);
    }
    Json rules = Json::array();
    for (const rules::ReasonText& reason : rules::reason_texts()) {
      if (!used_.contains(reason.code)) continue;
      rules.push_back({{"id", reason.code},
                       {"shortDescription", {{"text", reason.summary}}},
                       {"fullDescription", {{"text", reason.explanation}}},
                       {"help",
                        {{"text", format("{} For more, run: cuvet explain {}", reason.explanation,
                                         reason.code)}}}});
    }
    return {{"tool", {{"driver", {{"name", "cuvet"}, {"rules", std::move(rules)}}}}},
            {"results", std::move(results_)}};
  }

 private:
  Json::array_t results_;
  std::set<std::string_view> used_;
  std::map<std::string, size_t> seen_;
};

}  // namespace

std::string check_sarif(const CheckResult& check) {
  SarifRun run;
  const std::string first_path = check.paths.empty() ? "" : check.paths[0];
  for (const Finding& finding : check.driver_failures)
    run.add(finding.reason, "error", format("On this machine: {}.", finding.message), first_path,
            "");
  for (const auto& [path, finding] : check.path_errors)
    run.add(finding.reason, "error", format("{}: {}.", path, finding.message), path, "");
  for (const UnreadNodes& nodes : check.unread)
    run.add(reason::kUnreadNode, "error", nodes.text(), nodes.file, nodes.cause);
  for (const TargetResult& result : check.upgrade ? check.upgrade->results : check.results) {
    for (const FileResult& file : result.files) {
      for (const Finding& finding : file.findings) {
        run.add(finding, file.is_optional() || check.survey ? "note" : name_of(finding.severity),
                result.target, file.file->shown(), file.file->place.location,
                line_that_brings(check, *file.file));
      }
    }
    for (const Finding& finding : result.findings)
      run.add(finding, check.survey ? "note" : name_of(finding.severity), result.target, first_path,
              Location::of(first_path));
  }
  return json_text({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run.finish()})}});
}

}  // namespace cuvet::report
