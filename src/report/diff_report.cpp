#include "report/diff_report.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "report/json/json.hpp"
#include "rules/target.hpp"

namespace cuvet::report {
namespace {

std::string before_and_after(const std::string& before, const std::string& after) {
  return before == after ? after : format("{} -> {}", before, after);
}

}  // namespace

void write_difference(Page& page, const judge::Difference& difference) {
  const auto lost = difference.with(judge::Change::lost);
  std::vector<std::string> others;
  for (const auto& [change, words] : {std::pair(judge::Change::gained, "gained"),
                                      std::pair(judge::Change::to_jit, "moved to JIT:")}) {
    if (const auto gpus = difference.with(change); !gpus.empty())
      others.push_back(format("; {} {}", words, list_capabilities(gpus)));
  }
  const auto floor_text = [](const std::optional<DriverFloor>& floor) {
    return floor ? floor->text : "-";
  };
  std::vector<std::vector<Span>> rows{
      heading({"GPU", "for example", "change", "verdict", "minimum driver"})};
  bool driver_rose = false;
  for (const judge::GpuChange& gpu : difference.gpus) {
    if (gpu.change == judge::Change::same &&
        floor_text(gpu.driver_before) == floor_text(gpu.driver_after))
      continue;
    driver_rose |= gpu.driver_before && gpu.driver_after && *gpu.driver_before < *gpu.driver_after;
    rows.push_back(
        {gpu.cc.sm(),
         std::string(rules::example_gpus(gpu.cc)),
         {name_of(gpu.change), gpu.change == judge::Change::lost ? Style::bad : Style::plain},
         before_and_after(name_of(gpu.before), name_of(gpu.after)),
         before_and_after(floor_text(gpu.driver_before), floor_text(gpu.driver_after))});
  }
  if (driver_rose) others.emplace_back("; the minimum driver rose");
  if (!difference.problems.empty()) {
    page.line({span_of(Verdict::unknown), ": " + join_some(difference.problems, 3)});
  } else {
    page.line({lost.empty() ? Span("no GPU lost", Style::good)
                            : Span("lost: " + list_capabilities(lost), Style::bad),
               join(others, "")});
  }
  page.gap();
  if (rows.size() > 1) page.table(rows);
  rows = {heading({"target", "old", "new", "change"})};
  for (const auto& [target, before, after] : difference.sizes) {
    rows.push_back({target, human_bytes(before), human_bytes(after),
                    before == after
                        ? ""
                        : (after > before ? "+" : "-") +
                              human_bytes(std::max(before, after) - std::min(before, after))});
  }
  page.gap();
  if (rows.size() > 1) page.table(rows, "lrrr");
}

std::string difference_json(const judge::Difference& difference) {
  Json report = new_report();
  report.update(Json{{"lost", json_of(difference.with(judge::Change::lost))},
                     {"gained", json_of(difference.with(judge::Change::gained))},
                     {"moved_to_jit", json_of(difference.with(judge::Change::to_jit))},
                     {"problems", difference.problems},
                     {"gpus", Json::array()},
                     {"sizes", Json::array()}});
  for (const judge::GpuChange& gpu : difference.gpus) {
    report["gpus"].push_back({{"gpu", gpu.cc.sm()},
                              {"change", name_of(gpu.change)},
                              {"old_verdict", name_of(gpu.before)},
                              {"new_verdict", name_of(gpu.after)},
                              {"old_min_driver", or_null(gpu.driver_before)},
                              {"new_min_driver", or_null(gpu.driver_after)}});
  }
  for (const judge::SizeChange& size : difference.sizes)
    report["sizes"].push_back(
        {{"target", size.target}, {"old_size", size.before}, {"new_size", size.after}});
  return json_text(report);
}

}  // namespace cuvet::report
