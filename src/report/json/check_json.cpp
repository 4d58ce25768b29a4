#include "report/json/check_json.hpp"

#include <cmath>

#include "report/json/json.hpp"
#include "rules/jit_cost.hpp"

namespace cuvet::report {
namespace {

Json module_loads_json(const FileResult& result) {
  const FileFacts& file = result.facts();
  Json::array_t modules(file.modules.size());
  for (size_t i = 0; i < file.sets.size(); ++i) {
    const Load& load = result.loads[i];
    for (const size_t member : file.sets[i].members) {
      modules[member] = {{"image", or_null(load.image)},
                         {"error", error_or_null(load.error)},
                         {"reason", load.reason.code}};
    }
  }
  return modules;
}

Json dependencies_json(const std::vector<Dependency>& dependencies) {
  Json list = Json::array();
  for (const Dependency& dependency : dependencies) {
    if (dependency.at_run_time && dependency.file == nullptr) continue;
    list.push_back({{"name", dependency.name},
                    {"path", dependency.file != nullptr ? Json(dependency.file->shown()) : Json()},
                    {"found_by", dependency.file != nullptr ? Json(dependency.found_by()) : Json()},
                    {"at_run_time", dependency.at_run_time}});
  }
  return list;
}

Json file_result_json(const FileResult& result, bool modules) {
  const ModuleCounts& counts = result.counts;
  Json json = {{"path", result.file->shown()},
               {"verdict", name_of(result.verdict)},
               {"error", error_or_null(result.error)},
               {"reason", result.reason.code},
               {"min_driver", or_null(result.min_driver)},
               {"package", result.file->package},
               {"optional", result.is_optional()},
               {"counts_as", name_of(result.counts_as())},
               {"role", name_of(result.file->role.kind)},
               {"counted_by", result.counting.rule},
               {"module_counts",
                {{"native", counts.native},
                 {"jit", counts.jit},
                 {"failing", counts.failing},
                 {"unknown", counts.unknown},
                 {"for_other_gpus", counts.for_other_gpus}}},
               {"jit_bytes", counts.jit_bytes},
               {"jit_seconds", std::ceil(rules::jit_seconds(counts.jit_bytes))},
               {"needs", result.facts().linkage.needed},
               {"findings", json_of(result.findings)}};
  if (result.file->links) json["libraries"] = dependencies_json(result.file->links->dependencies);
  if (modules) json["modules"] = module_loads_json(result);
  return json;
}

Json catalog_use_json(const CatalogUse& use) {
  Json releases = Json::array();
  for (const CatalogUse::Release& each : use.releases)
    releases.push_back({{"name", each.name}, {"version", each.version}, {"source", each.source}});
  return {{"date", use.date},
          {"releases", std::move(releases)},
          {"resolved", use.resolved},
          {"from_source", use.from_source},
          {"not_looked_at", use.unread},
          {"dependencies_not_looked_at", use.unread_dependencies},
          {"notes", use.notes}};
}

Json results_json(const CheckResult& check, const std::vector<TargetResult>& each, bool modules) {
  Json results = Json::array();
  for (const TargetResult& result : each) {
    Json files = Json::array();
    for (const FileResult& file : result.files) files.push_back(file_result_json(file, modules));
    results.push_back({{"target", json_of(result.target)},
                       {"verdict", name_of(result.verdict)},
                       {"min_driver", or_null(result.min_driver)},
                       {"files", std::move(files)},
                       {"findings", json_of(result.findings)}});
  }
  for (size_t i = 0; i < check.fleet.size(); ++i)
    results[i].update(Json{{"gpus", check.fleet[i].gpus}, {"nodes", check.fleet[i].nodes}});
  return results;
}

Json upgrade_json(const CheckResult& check, const Upgrade& upgrade, bool modules) {
  Json changes = Json::array();
  for (const PackageChange& change : upgrade.changes) {
    changes.push_back({{"result", change.kind},
                       {"package", change.package},
                       {"before", name_of(change.before)},
                       {"after", name_of(change.after)},
                       {"change", name_of(change.change)},
                       {"reason", change.reason.code},
                       {"cold_jit_bytes", change.cold_bytes}});
  }
  return {{"driver", upgrade.driver},
          {"breaks", upgrade.has(Change::lost)},
          {"changes", std::move(changes)},
          {"plan", json_of(upgrade.plan)},
          {"results", results_json(check, upgrade.results, modules)}};
}

}  // namespace

std::string check_json(const CheckResult& check, bool modules) {
  Json report = new_report();
  report["no_gpu"] = or_null(check.survey);
  report["driver_failures"] = json_of(check.driver_failures);
  report["results"] = results_json(check, check.results, modules);
  report["notes"] = check.notes;
  if (!check.fleet.empty())
    report.update(Json{{"plan", json_of(check.plan)}, {"unread_nodes", Json::array()}});
  for (const UnreadNodes& nodes : check.unread)
    report["unread_nodes"].push_back(
        {{"file", nodes.file}, {"places", nodes.places}, {"cause", nodes.cause}});
  if (check.upgrade) report["upgrade"] = upgrade_json(check, *check.upgrade, modules);
  for (const auto& [path, finding] : check.path_errors)
    report[finding.reason == reason::kTooLarge ? "too_large" : "false_variants"].push_back(
        {{"path", path}, {"findings", json_of(std::vector{finding})}});
  for (const auto& [wheel, properties] : check.variants)
    report["variants"].push_back({{"path", wheel}, {"properties", properties}});
  if (check.catalog) report["catalog"] = catalog_use_json(*check.catalog);
  return json_text(report);
}

}  // namespace cuvet::report
