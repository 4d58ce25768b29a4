#include "report/warm_report.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "report/json/json.hpp"
#include "rules/jit_cost.hpp"
#include "rules/load.hpp"

namespace cuvet::report {
namespace {

void write_warm_headline(Page& page, const machine::WarmResult& result) {
  uint64_t all = 0;
  uint64_t cold = 0;
  for (const machine::WarmModule& module : result.modules) {
    all += module.ptx_bytes;
    cold += module.cached ? 0 : module.ptx_bytes;
  }
  const std::string modules = counted(result.modules.size(), "module");
  if (result.modules.empty()) {
    page.line({{"nothing to warm", Style::bold},
               ": no module that cuvet can load would be compiled on this machine's GPUs"});
  } else if (result.cached_count() == result.modules.size()) {
    page.line({{"warm", Style::good},
               format(": the JIT cache holds all of {} ({} of PTX)", modules, human_bytes(all))});
  } else {
    page.line(
        {{"cold", Style::caution},
         format(": the JIT cache holds {} of {}; the other {} of PTX would take a program about {}",
                result.cached_count(), modules, human_bytes(cold),
                rough_duration(rules::jit_seconds(cold)))});
  }
  if (result.workers > 0)
    page.line(format("  took {:.1f} s with {}", result.seconds, counted(result.workers, "worker")));
  page.line(format("  cache: {}, {} of {}", result.cache.path, human_bytes(result.cache.used_bytes),
                   human_bytes(result.cache.limit_bytes)));
}

}  // namespace

void write_warming(Page& page, const machine::WarmResult& result) {
  write_warm_headline(page, result);
  size_t dropped = 0;
  for (const machine::WarmModule& module : result.modules) {
    const machine::LoadOutcome& outcome = module.outcome;
    if (outcome.error == 0 && !module.cached && result.workers > 0) ++dropped;
    if (outcome.error == 0) continue;
    page.gap();
    page.line({{"failed", Style::bad},
               format(": the module at {:#x} of {} on {}{}", module.offset, module.path, module.gpu,
                      outcome.error > 0 ? ": " + rules::describe_cuda_error(outcome.error) : "")});
    for (const std::string_view line : split_any(outcome.message, "\n"))
      page.line(format("    {}", line));
  }
  if (dropped > 0) {
    page.gap();
    page.line(
        format("{} compiled, but the cache did not keep the result. Raise CUDA_CACHE_MAXSIZE, or "
               "free its disk.",
               counted(dropped, "module")));
  }
  std::vector<Remedy> remedies;
  for (const Finding& finding : result.findings) {
    page.gap();
    write_finding(page, finding);
    remedies.insert(remedies.end(), finding.remedies.begin(), finding.remedies.end());
  }
  write_remedies(page, remedies);
  if (runs(result.verdict)) return;
  page.gap();
  page.line(
      {span_of(result.verdict),
       ": some of it cannot load here or be read, which no cache mends; cuvet check says why"});
}

std::string warming_json(const machine::WarmResult& result) {
  Json report = new_report();
  report.update(Json{{"verdict", name_of(result.verdict)},
                     {"total", result.modules.size()},
                     {"cached", result.cached_count()},
                     {"workers", result.workers},
                     {"seconds", result.seconds},
                     {"cache",
                      {{"path", result.cache.path},
                       {"size", result.cache.used_bytes},
                       {"limit", result.cache.limit_bytes}}},
                     {"findings", json_of(result.findings)},
                     {"modules", Json::array()}});
  for (const machine::WarmModule& module : result.modules) {
    report["modules"].push_back({{"path", module.path},
                                 {"offset", module.offset},
                                 {"gpu", module.gpu},
                                 {"ptx_bytes", module.ptx_bytes},
                                 {"cached", module.cached},
                                 {"seconds", module.outcome.seconds},
                                 {"failed", module.outcome.error != 0},
                                 {"error", error_or_null(std::max(module.outcome.error, 0))},
                                 {"log", module.outcome.message}});
  }
  return json_text(report);
}

}  // namespace cuvet::report
