#include "report/json/limits_json.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "report/json/json.hpp"

namespace cuvet::report {
namespace {

Json limit_json(Limit limit) { return {{"value", limit.value}, {"origin", name_of(limit.origin)}}; }

Json kernel_limits_json(const app::KernelLimits& each, bool launch) {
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
  return {{"path", each.file->shown()},
          {"name", each.kernel->name},
          {"demangled", demangle(each.kernel->name)},
          {"image", each.image->target()},
          {"virtual_architecture", each.virtual_arch.number()},
          {"registers", or_null(each.kernel->registers)},
          {"limits", std::move(all)},
          {"shared_without_opt_in", limits.dynamic_shared_by_default},
          {"left_to_jit", each.left_to_jit},
          {"launch", launch ? Json(name_of(each.launch())) : Json()},
          {"violations", std::move(violations)}};
}

}  // namespace

std::string limits_json(const app::LimitsResult& result) {
  const bool launch = result.question.has_launch() && !result.kernels.empty();
  Json report = new_report();
  report["target"] = json_of(result.target());
  report["verdict"] = name_of(result.check.verdict());
  report["launch"] = launch ? Json(name_of(result.launch())) : Json();
  Json& kernels = report["kernels"] = Json::array();
  for (const app::KernelLimits& each : result.kernels)
    kernels.push_back(kernel_limits_json(each, launch));
  return json_text(report);
}

}  // namespace cuvet::report
