#include "report/json/pick_json.hpp"

#include "report/json/json.hpp"
#include "report/remedy_command.hpp"

namespace cuvet::report {

std::string pick_json(const pick::Pick& pick) {
  Json packages = Json::array();
  for (const pick::Picked& each : pick.packages) {
    packages.push_back({{"name", each.name},
                        {"version", each.version},
                        {"index", or_null(each.index)},
                        {"verdict", name_of(each.verdict)},
                        {"source", name_of(each.source)},
                        {"moved", each.moved},
                        {"instead_of", text_or_null(each.instead_of)},
                        {"series_behind", each.series_behind},
                        {"why", text_or_null(each.why)}});
  }
  Json changes = Json::array();
  for (const pick::LineChange& each : pick.changes)
    changes.push_back({{"file", each.file},
                       {"line", each.number},
                       {"from", each.from},
                       {"to", text_or_null(each.to)}});
  Json targets = Json::array();
  for (const Target& target : pick.targets) targets.push_back(json_of(target));
  Json report = new_report();
  report.update(
      Json{{"found", pick.answer == pick::Answer::found},
           {"known", pick.answer != pick::Answer::unknown},
           {"command", text_or_null(command_of(pick.command, pick.setting))},
           {"resolved", pick.resolved},
           {"then", pick.then ? json_of(std::vector{*pick.then})[0] : Json()},
           {"changes", std::move(changes)},
           {"command_after_changes", text_or_null(command_of(pick.command_after_changes))},
           {"pyproject_lines", pick.pyproject_lines},
           {"from_source", pick.from_source},
           {"packages", std::move(packages)},
           {"gpu_packages", pick.gpu_packages},
           {"moved_pins", pick.moved_pins},
           {"min_driver", text_or_null(pick.min_driver)},
           {"constraints", or_null(pick.constraints)},
           {"reasons", pick.reasons},
           {"alternatives", json_of(pick.alternatives)},
           {"not_looked_at", pick.not_looked_at},
           {"notes", pick.notes},
           {"targets", std::move(targets)},
           {"python", pick.interpreter.python_text()},
           {"platform", name_of(pick.interpreter.platform)},
           {"catalog_date", pick.date}});
  return json_text(report);
}

std::string catalog_listing_json(const app::CatalogListing& listing) {
  Json report = new_report();
  report["date"] = listing.date;
  Json packages = Json::object();
  Json wheels = Json::array();
  for (const auto& [build, platform, requirements] : listing.wheels) {
    if (platform == catalog::Platform::linux_x86_64) packages[build.name].push_back(build.version);
    std::vector<std::string> texts;
    for (const python::Requirement& each : requirements)
      texts.push_back(each.marker.empty() ? each.text() : each.text() + "; " + each.marker);
    wheels.push_back({{"name", build.name},
                      {"version", build.version},
                      {"tags", build.read_tags},
                      {"index", or_null(build.index)},
                      {"sha256", text_or_null(build.sha256)},
                      {"has_cuda", build.has_cuda},
                      {"framework", text_or_null(build.framework)},
                      {"requires", texts}});
  }
  report.update(Json{{"packages", std::move(packages)}, {"wheels", std::move(wheels)}});
  return json_text(report);
}

}  // namespace cuvet::report
