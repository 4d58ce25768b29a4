#include "report/explain_report.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "report/json/json.hpp"

namespace cuvet::report {

void write_readings(Page& page, const std::vector<advice::Reading>& readings) {
  for (const advice::Reading& reading : readings) {
    page.gap();
    page.line({{reading.title, Style::bold}});
    if (!reading.summary.empty()) page.line("  " + reading.summary);
    std::vector<std::vector<Span>> rows;
    for (const advice::Fact& fact : reading.facts)
      rows.push_back({{fact.name, Style::dim}, fact.value});
    if (!rows.empty()) page.table(rows);
    if (reading.causes.empty()) continue;
    page.gap();
    page.line("  Likely causes:");
    size_t number = 0;
    for (const advice::Cause& cause : reading.causes) {
      page.line(format("  {}. {}", ++number, cause.text));
      if (cause.command.empty()) continue;
      page.line({format("       {}", cause.command),
                 {cause.reason.empty() ? "" : format("  # reports {}", cause.reason), Style::dim}});
    }
  }
}

std::string readings_json(const std::vector<advice::Reading>& readings) {
  const auto text_or_null = [](std::string_view text) {
    return text.empty() ? Json() : Json(text);
  };
  Json report = new_report();
  Json& all = report["readings"] = Json::array();
  for (const advice::Reading& reading : readings) {
    Json facts = Json::object();
    for (const advice::Fact& fact : reading.facts) {
      std::string key = lower(fact.name);
      std::ranges::replace(key, ' ', '_');
      facts[key] = fact.value;
    }
    Json causes = Json::array();
    for (const advice::Cause& cause : reading.causes) {
      causes.push_back({{"cause", cause.text},
                        {"reason", text_or_null(cause.reason)},
                        {"command", text_or_null(cause.command)}});
    }
    all.push_back({{"kind", reading.kind},
                   {"id", reading.id},
                   {"title", reading.title},
                   {"summary", text_or_null(reading.summary)},
                   {"facts", std::move(facts)},
                   {"causes", std::move(causes)}});
  }
  return json_text(report);
}

}  // namespace cuvet::report
