#include "report/text/explain_text.hpp"

#include "base/format.hpp"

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

}  // namespace cuvet::report
