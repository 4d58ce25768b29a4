#include "app/releases.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "catalog/search.hpp"
#include "installer/from_catalog.hpp"
#include "installer/resolver.hpp"

namespace cuvet::app {
namespace {

installer::Gathered gather(catalog::Catalog& catalog, const OpenProject& opened,
                           const CatalogRequest& request, const extract::Extractor& extractor,
                           CatalogUse& use) {
  const auto& [project, interpreter, notes] = opened;
  const installer::Network network = network_of(request);
  installer::Resolver resolver(catalog, project, interpreter,
                               project.uv_folder ? Installer::uv : Installer::pip, network);
  use.resolved = true;
  if (project.lock) return resolver.gather(project.locked_packages(interpreter));
  resolver.read_local_wheels();
  installer::CatalogOptions options{.with_dependencies = !request.without_pins};
  installer::Gathered known =
      gather_from_catalog(catalog, project.asked, interpreter, options, extractor);
  const catalog::Query query =
      make_query(catalog, project.asked, interpreter, catalog::Names::as_pip_reads_them);
  const bool is_documented =
      std::ranges::count(known.set.choices, catalog::Source::documented,
                         [](const catalog::Choice& each) { return each.build->source; }) > 0;
  const bool lacks_needs = options.with_dependencies && !network.offline &&
                           installer::needs_an_installer(catalog, known.set.choices, interpreter);
  use.resolved = false;
  if (known.unread.empty() && !lacks_needs && project.provided.empty() &&
      !(request.download && is_documented) &&
      installer::catalog_suffices(catalog, project.asked, query, network.offline))
    return known;
  std::optional<std::string> obstacle = resolver.obstacle();
  installer::Resolved resolved =
      obstacle ? installer::Resolved() : resolver.resolve(project.asked, options.with_dependencies);
  use.resolved = resolved.ok();
  if (resolved.ok()) return std::move(resolved.gathered);
  // Without uv's answer, pip can still fetch the wheels one by one.
  options.download = request.download && (!network.offline || resolver.has_only_local_indexes());
  if (options.download)
    known = gather_from_catalog(catalog, project.asked, interpreter, options, extractor);
  known.notes.push_back("no installer resolved this, since " +
                        obstacle.value_or("uv failed: " + resolved.message));
  if (resolved.status == installer::Resolution::Status::conflict && known.unread.empty())
    known.unread.emplace_back("requirements that cannot be installed together");
  return known;
}

}  // namespace

PlacedFile unread_file(const std::vector<std::string>& unread) {
  const std::string names = join_some(unread, 5);
  const Problem problem{reason::kNotInCatalog, "it may hold GPU code, and was not read"};
  return {freeze({.name = names, .format = FileFormat::archive, .problem = problem}),
          {.location = Location::of(names), .rewritable = false}};
}

CatalogUse add_releases(Inventory& inventory, catalog::Catalog& catalog, const OpenProject& opened,
                        const CatalogRequest& request, const extract::Extractor& extractor) {
  const project::Project& project = opened.project;
  CatalogUse use{.date = catalog.date(), .notes = catalog.notes()};
  const installer::Gathered gathered = gather(catalog, opened, request, extractor, use);
  use.unread = gathered.unread;
  use.unread_dependencies = gathered.passed_over;
  // What was named by hand, or is all that there is, was surely meant to be judged.
  for (const std::string& name : gathered.from_source) {
    const bool counts =
        std::ranges::count(gathered.opaque, name) > 0 &&
        (gathered.set.choices.empty() || project.typed.asks_for(name.substr(0, name.find('='))));
    (counts ? use.unread : use.from_source).push_back(name);
    if (counts) use.notes.push_back(format("{} has no wheel here, and cuvet builds nothing", name));
  }
  for (const catalog::Choice& choice : gathered.set.choices) {
    const catalog::Build& build = *choice.build;
    use.releases.push_back({build.name, build.version, name_of(build.source)});
    if (request.python && !use.resolved && !build.has_wheel_for(opened.interpreter))
      use.unread.push_back(
          format("{} (no wheel for Python {})", build.label(), opened.interpreter.python_text()));
  }
  for (const auto* notes : {&gathered.notes, &opened.notes})
    std::ranges::copy(*notes, std::back_inserter(use.notes));
  if (!project.asked.groups.empty())
    use.notes.push_back("left out, unless --extra or --group names them: " +
                        join_some(project.asked.groups, 8));
  if (!project.files.empty()) use.places[""] = {project.files[0], 1};
  for (const python::Line& line : project.asked.lines) {
    if (const auto named = project.lock ? std::nullopt : python::Requirement::parse(line.subject))
      use.places.try_emplace(named->name, line.file, line.number);
  }
  inventory.append(catalog::inventory_of(gathered.set));
  if (request.without_pins) inventory.requested.reset();
  if (!use.unread.empty()) inventory.files.push_back(unread_file(use.unread));
  return use;
}

}  // namespace cuvet::app
