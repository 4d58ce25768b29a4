#include "app/catalog_commands.hpp"

#include "app/conda_inputs.hpp"
#include "app/output.hpp"
#include "base/error.hpp"
#include "catalog/make.hpp"
#include "pick/pick_conda.hpp"
#include "pick/pick_project.hpp"

namespace cuvet::app {

pick::Pick run_pick(const PickRequest& request) {
  const std::string tool = request.installer.value_or("pip");
  if (tool != "pip" && tool != "uv" && tool != "conda" && tool != "constraints")
    throw UsageError(format("--for takes pip, uv, conda or constraints, not '{}'", tool));
  if (tool != "constraints" && request.requirements.empty() && request.catalog.files.empty())
    throw UsageError(
        "there is nothing to pick; name a package or a project, as in: cuvet pick torch");
  const ChosenTargets chosen = choose_targets(request.targets);
  if (chosen.survey)
    throw UsageError(
        format("{}; name one with --gpu, and its driver with --driver", *chosen.survey));
  const auto is_arm = [](const Target& target) {
    return target.gpu.cpu == object::Machine::aarch64;
  };
  if (!request.catalog.platform && std::ranges::any_of(chosen.targets, is_arm) &&
      !std::ranges::all_of(chosen.targets, is_arm))
    throw UsageError(
        "only some of these GPUs are in Arm machines; pick for each kind, or give --platform");
  const auto catalog = open_catalog(request.catalog);
  const catalog::Interpreter usual = usual_interpreter(request.catalog, *catalog, chosen.targets);
  if (const auto conda =
          open_conda_project(request.requirements, request.catalog, tool == "conda", usual)) {
    if (request.installer && tool != "conda")
      throw UsageError(
          format("this is an environment for conda, so --for {} cannot serve it", tool));
    pick::Pick pick = pick::pick_conda(*catalog, *conda, chosen.targets, {usual, request.pypi_only},
                                       network_of(request.catalog));
    std::ranges::copy(chosen.notes, std::back_inserter(pick.notes));
    return pick;
  }
  const auto [project, interpreter, notes] =
      open_project(request.requirements, request.catalog, *catalog, chosen.targets);
  const bool as_constraints = tool == "constraints";
  if (!as_constraints && project.asked.requirements.empty() && project.asked.direct.empty()) {
    throw UsageError("there is nothing to pick for this Python and platform");
  }
  const bool uses_uv = request.installer ? tool == "uv" : project.uv_folder.has_value();
  pick::Pick pick = pick::pick_project(
      *catalog, project, chosen.targets,
      {interpreter, request.pypi_only, uses_uv ? Installer::uv : Installer::pip, as_constraints},
      network_of(request.catalog));
  std::ranges::copy(notes, std::back_inserter(pick.notes));
  std::ranges::copy(chosen.notes, std::back_inserter(pick.notes));
  return pick;
}

CatalogListing list_catalog(const CatalogRequest& request) {
  const auto catalog = open_catalog(request);
  CatalogListing listing{catalog->date()};
  for (const std::string& name : catalog->packages()) {
    std::set<std::string> seen;
    for (const auto platform : {catalog::Platform::linux_x86_64, catalog::Platform::linux_aarch64,
                                catalog::Platform::windows_x86_64}) {
      for (const catalog::Build* build : catalog->builds_of(name, platform)) {
        if (build->source == catalog::Source::read &&
            seen.insert(build->version + build->read_tags).second)
          listing.wheels.push_back({*build, platform, build->requirements()});
      }
    }
  }
  return listing;
}

void write_catalog(const std::string& manifest, const std::string& output) {
  check_writable(output, {manifest});
  write_output(output, catalog::make_catalog(manifest));
}

}  // namespace cuvet::app
