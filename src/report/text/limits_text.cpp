#include "report/text/limits_text.hpp"

#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "report/text/check_text.hpp"

namespace cuvet::report {
namespace {

void write_launch_headline(Page& page, const app::LimitsResult& result) {
  const std::string gpu = result.target().gpu.label();
  const app::LaunchVerdict launch = result.launch();
  const char* verdict = name_of(launch);
  const auto worst = std::ranges::find(result.kernels, launch, &app::KernelLimits::launch);
  const auto count =
      static_cast<size_t>(std::ranges::count(result.kernels, launch, &app::KernelLimits::launch));
  const std::string which =
      result.kernels.size() == 1
          ? shortened(demangle(worst->kernel->name), 80)
          : format("{} of {}", with_commas(count), counted(result.kernels.size(), "kernel"));
  if (launch == app::LaunchVerdict::over)
    return page.line({{verdict, Style::bad},
                      format(": {} on {}: {}", which, gpu, worst->violations[0].message)});
  if (launch == app::LaunchVerdict::fits)
    return page.line({{verdict, Style::good},
                      format(": the launch is within the limits of {} on {}", which, gpu)});
  page.line({{verdict, Style::caution},
             format(": for {} on {}, the JIT decides the {}", which, gpu, worst->left_to_jit[0])});
}

void write_one_kernel(Page& page, const app::KernelLimits& each,
                      const app::LaunchQuestion& question) {
  const LaunchLimits& limits = each.limits;
  page.gap();
  page.line(
      {{demangle(each.kernel->name), Style::bold},
       format(": {}, virtual architecture {}{}", each.image->label(), each.virtual_arch.number(),
              each.kernel->registers ? ", " + counted(*each.kernel->registers, "register") : "")});
  std::vector<std::vector<Span>> rows{heading({"limit", "largest", "set by"})};
  const auto add = [&](const std::string& name, Limit limit) {
    rows.push_back({name, with_commas(limit.value), name_of(limit.origin)});
  };
  for (size_t i = 0; i < 3; ++i) add(format("grid.{}", "xyz"[i]), limits.grid[i]);
  for (size_t i = 0; i < 3; ++i) add(format("block.{}", "xyz"[i]), limits.block[i]);
  add("threads in a block", limits.threads);
  add("dynamic shared bytes", limits.dynamic_shared);
  page.table(rows, "lr");
  for (const Violation& violation : each.violations)
    page.line({"  ", {"over", Style::bad}, ": " + violation.message});
  if (question.shared_bytes > limits.dynamic_shared_by_default && each.violations.empty()) {
    page.line(format("  over {} bytes, first set cudaFuncAttributeMaxDynamicSharedMemorySize",
                     with_commas(limits.dynamic_shared_by_default)));
  }
  for (const std::string& open : each.left_to_jit) page.line("  the JIT decides the " + open);
}

void write_kernel_table(Page& page, const app::LimitsResult& result) {
  const bool launch = result.question.has_launch();
  std::vector<std::vector<Span>> rows{heading({"threads", "set by", "grid.x", "dynamic shared",
                                               "image", launch ? "launch" : "", "kernel"})};
  std::set<std::string> open;
  for (const app::KernelLimits& each : result.kernels) {
    const LaunchLimits& limits = each.limits;
    rows.push_back({with_commas(limits.threads.value), name_of(limits.threads.origin),
                    with_commas(limits.grid[0].value), with_commas(limits.dynamic_shared.value),
                    each.image->target(), launch ? name_of(each.launch()) : "",
                    shortened(demangle(each.kernel->name), 200)});
    open.insert(each.left_to_jit.begin(), each.left_to_jit.end());
  }
  page.gap();
  page.table(rows, "rlrr");
  page.gap();
  for (const std::string& line : open) page.line("For PTX, the JIT decides the " + line);
  page.line("--kernel NAME shows every limit of one kernel.");
}

}  // namespace

void write_limits(Page& page, const app::LimitsResult& result) {
  if (result.kernels.empty()) return write_check(page, result.check, false);
  if (result.question.has_launch()) {
    write_launch_headline(page, result);
  } else {
    page.line({{format("limits of {} on {}", counted(result.kernels.size(), "kernel"),
                       result.target().gpu.label()),
                Style::bold}});
  }
  if (result.kernels.size() > 3) write_kernel_table(page, result);
  for (size_t i = 0; result.kernels.size() <= 3 && i < result.kernels.size(); ++i)
    write_one_kernel(page, result.kernels[i], result.question);
  if (runs(result.check.verdict())) return;
  page.gap();
  page.line({span_of(result.check.verdict()),
             ": other kernels may not load at all; cuvet check says why"});
}

}  // namespace cuvet::report
