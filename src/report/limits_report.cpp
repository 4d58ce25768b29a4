#include "report/limits_report.hpp"

#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "report/json/json.hpp"
#include "report/text/check_text.hpp"

namespace cuvet::report {
namespace {

std::string overall_launch_verdict(const judge::LimitsResult& result) {
  if (result.over()) return "over";
  const bool open = std::ranges::any_of(
      result.kernels, [](const judge::KernelLimits& k) { return !k.left_to_jit.empty(); });
  return open ? "depends-on-jit" : "fits";
}

void write_launch_headline(Page& page, const judge::LimitsResult& result) {
  const std::string gpu = result.target().gpu.label();
  const std::string verdict = overall_launch_verdict(result);
  const auto worst = std::ranges::find(result.kernels, verdict, [](const judge::KernelLimits& k) {
    return std::string(k.launch_verdict());
  });
  const auto count = static_cast<size_t>(std::ranges::count_if(
      result.kernels, [&](const judge::KernelLimits& k) { return k.launch_verdict() == verdict; }));
  const std::string which =
      result.kernels.size() == 1
          ? shortened(demangle(worst->kernel->name), 80)
          : format("{} of {}", with_commas(count), counted(result.kernels.size(), "kernel"));
  if (verdict == "over")
    return page.line({{verdict, Style::bad},
                      format(": {} on {}: {}", which, gpu, worst->violations[0].message)});
  if (verdict == "fits")
    return page.line({{verdict, Style::good},
                      format(": the launch is within the limits of {} on {}", which, gpu)});
  page.line({{verdict, Style::caution},
             format(": for {} on {}, the JIT decides the {}", which, gpu, worst->left_to_jit[0])});
}

void write_one_kernel(Page& page, const judge::KernelLimits& each,
                      const judge::LaunchQuestion& question) {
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

void write_kernel_table(Page& page, const judge::LimitsResult& result) {
  const bool launch = result.question.has_launch();
  std::vector<std::vector<Span>> rows{heading({"threads", "set by", "grid.x", "dynamic shared",
                                               "image", launch ? "launch" : "", "kernel"})};
  std::set<std::string> open;
  for (const judge::KernelLimits& each : result.kernels) {
    const LaunchLimits& limits = each.limits;
    rows.push_back({with_commas(limits.threads.value), name_of(limits.threads.origin),
                    with_commas(limits.grid[0].value), with_commas(limits.dynamic_shared.value),
                    each.image->target(), launch ? each.launch_verdict() : "",
                    shortened(demangle(each.kernel->name), 200)});
    open.insert(each.left_to_jit.begin(), each.left_to_jit.end());
  }
  page.gap();
  page.table(rows, "rlrr");
  page.gap();
  for (const std::string& line : open) page.line("For PTX, the JIT decides the " + line);
  page.line("--kernel NAME shows every limit of one kernel.");
}

Json limit_json(Limit limit) { return {{"value", limit.value}, {"origin", name_of(limit.origin)}}; }

Json kernel_limits_json(const judge::KernelLimits& each, bool launch) {
  const LaunchLimits& limits = each.limits;
  Json violations = Json::array();
  for (const Violation& v : each.violations) {
    violations.push_back({{"limit", v.limit},
                          {"asked", v.asked},
                          {"largest", v.largest},
                          {"origin", name_of(v.origin)},
                          {"message", v.message}});
  }
  Json all = {{"threads", limit_json(limits.threads)},
              {"shared", limit_json(limits.dynamic_shared)}};
  for (size_t i = 0; i < 3; ++i) {
    all[format("grid.{}", "xyz"[i])] = limit_json(limits.grid[i]);
    all[format("block.{}", "xyz"[i])] = limit_json(limits.block[i]);
  }
  return {{"path", each.file->path},
          {"name", each.kernel->name},
          {"demangled", demangle(each.kernel->name)},
          {"image", each.image->target()},
          {"virtual_architecture", each.virtual_arch.number()},
          {"registers", or_null(each.kernel->registers)},
          {"limits", std::move(all)},
          {"shared_without_opt_in", limits.dynamic_shared_by_default},
          {"left_to_jit", each.left_to_jit},
          {"launch", launch ? Json(each.launch_verdict()) : Json()},
          {"violations", std::move(violations)}};
}

}  // namespace

void write_limits(Page& page, const judge::LimitsResult& result) {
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

std::string limits_json(const judge::LimitsResult& result) {
  const bool launch = result.question.has_launch() && !result.kernels.empty();
  Json report = new_report();
  report["target"] = json_of(result.target());
  report["verdict"] = name_of(result.check.verdict());
  report["launch"] = launch ? Json(overall_launch_verdict(result)) : Json();
  Json& kernels = report["kernels"] = Json::array();
  for (const judge::KernelLimits& each : result.kernels)
    kernels.push_back(kernel_limits_json(each, launch));
  return json_text(report);
}

}  // namespace cuvet::report
