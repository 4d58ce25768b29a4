#include "report/text/fleet_text.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "report/text/summary.hpp"
#include "rules/target.hpp"

namespace cuvet::report {

void write_fleet(Page& page, const CheckResult& check) {
  constexpr size_t kPackagesShown = 20;
  const bool named =
      std::ranges::none_of(check.fleet, [](const NodeKind& kind) { return kind.nodes.empty(); });
  const bool several_cpus = std::ranges::any_of(check.results, [&](const TargetResult& result) {
    return result.target.gpu.cpu != check.results[0].target.gpu.cpu;
  });
  uint64_t all = 0;
  uint64_t working = 0;
  std::vector<std::vector<Span>> kinds{heading({"kind", "GPU", "driver", "size", "verdict", ""})};
  std::vector<std::vector<Span>> matrix{heading({"package"})};
  for (size_t i = 0; i < check.results.size(); ++i) {
    const TargetResult& result = check.results[i];
    const NodeKind& kind = check.fleet[i];
    all += named ? kind.nodes.size() : kind.gpus;
    if (runs(result.verdict)) working += named ? kind.nodes.size() : kind.gpus;
    std::string remark =
        runs(result.verdict) ? "" : std::string(rules::summary_of(result.files.front().reason));
    if (!runs(result.verdict) && !kind.nodes.empty())
      remark += format(" ({})", join_some(kind.nodes, 3));
    const Gpu& gpu = result.target.gpu;
    kinds.push_back(
        {std::to_string(i + 1),
         gpu.label() + (several_cpus && gpu.cpu ? format(" on {}", cpu_label(*gpu.cpu)) : ""),
         result.target.driver.text + (result.target.driver.assumed ? " (assumed)" : ""),
         size_of_kind(kind), span_of(result.verdict), remark});
    matrix[0].emplace_back(format("kind {}", i + 1), Style::dim);
  }
  const std::vector<PackageRow>& packages = check.matrix;
  for (size_t i = 0; i < std::min(packages.size(), kPackagesShown); ++i) {
    std::ranges::transform(packages[i].verdicts,
                           std::back_inserter(matrix.emplace_back(1, packages[i].name)), span_of);
  }
  page.line({span_of(check.verdict()),
             format(": runs on {} of {}, of {}", with_commas(working),
                    counted(all, named ? "node" : "GPU"), counted(check.results.size(), "kind"))});
  page.gap();
  page.table(kinds, "rllr");
  page.gap();
  if (!packages.empty()) page.table(matrix);
  if (packages.size() > kPackagesShown)
    page.line(format("  and {} more (--json lists all)", packages.size() - kPackagesShown));
  page.gap();
  for (const std::string& note : check.notes) page.line("note: " + note);
  for (const Part& file : check.program->parts) {
    if (const auto& problem = file.facts->problem)
      page.line({span_of(Verdict::unknown), format(": {}: {}", file.shown(), problem->message)});
  }
  write_remedies(page, check.plan, SIZE_MAX, "the fewest changes that make every node work:");
}

}  // namespace cuvet::report
