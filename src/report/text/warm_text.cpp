#include "report/text/warm_text.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "rules/load.hpp"

namespace cuvet::report {
namespace {

void write_warm_headline(Page& page, const machine::WarmResult& result) {
  const std::string modules = counted(result.modules.size(), "module");
  if (result.modules.empty()) {
    page.line({{"nothing to warm", Style::bold},
               ": no module that cuvet can load would be compiled on this machine's GPUs"});
  } else if (result.cached_count() == result.modules.size()) {
    page.line({{"warm", Style::good},
               format(": the JIT cache holds all of {} ({} of PTX)", modules,
                      human_bytes(result.ptx_bytes()))});
  } else {
    page.line(
        {{"cold", Style::caution},
         format(": the JIT cache holds {} of {}; the other {} of PTX would take a program about {}",
                result.cached_count(), modules, human_bytes(result.cold_ptx_bytes()),
                rough_duration(result.cold_seconds()))});
  }
  if (result.workers > 0)
    page.line(format("  took {:.1f} s with {}", result.seconds, counted(result.workers, "worker")));
  page.line(format("  cache: {}, {} of {}", result.cache.path, human_bytes(result.cache.used_bytes),
                   human_bytes(result.cache.limit_bytes)));
}

}  // namespace

void write_warming(Page& page, const machine::WarmResult& result) {
  write_warm_headline(page, result);
  for (const machine::WarmModule& module : result.modules) {
    const machine::LoadOutcome& outcome = module.outcome;
    if (outcome.error == 0) continue;
    page.gap();
    page.line({{"failed", Style::bad},
               format(": the module at {:#x} of {} on {}{}", module.offset, module.path, module.gpu,
                      outcome.error > 0 ? ": " + rules::describe_cuda_error(outcome.error) : "")});
    for (const std::string_view line : split_any(outcome.message, "\n"))
      page.line(format("    {}", line));
  }
  if (const size_t dropped = result.dropped_count(); dropped > 0) {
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

}  // namespace cuvet::report
