#include "report/json/warm_json.hpp"

#include <algorithm>

#include "report/json/json.hpp"

namespace cuvet::report {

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
