#include "app/conda_inputs.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "installer/conda_packages.hpp"

namespace cuvet::app {

std::optional<project::CondaProject> open_conda_project(std::vector<std::string> words,
                                                        const CatalogRequest& request,
                                                        bool is_for_conda,
                                                        const catalog::Interpreter& interpreter) {
  // -c names a file of constraints for pip, and a channel for conda.
  constexpr std::string_view kShortC = "--constraint=";
  for (const std::string& option : request.pip_options)
    words.push_back(option.starts_with(kShortC) ? "--channel=" + option.substr(kShortC.size())
                                                : option);
  words.insert(words.begin() + static_cast<ptrdiff_t>(words.size() - request.pip_options.size()),
               request.files.begin(), request.files.end());
  auto project =
      project::read_conda_project(words, is_for_conda, interpreter.platform, request.features);
  if (project && request.python && !project->file.is_lock() &&
      std::ranges::count(project->file.specs, "python", &conda::Spec::name) == 0)
    project->file.specs.push_back({"python=" + interpreter.python_text(), "python"});
  return project;
}

CatalogUse add_conda_packages(Inventory& inventory, catalog::Catalog& catalog,
                              const project::CondaProject& project,
                              catalog::Interpreter interpreter, const std::vector<Target>& targets,
                              const CatalogRequest& request, const extract::Extractor& extractor) {
  const installer::Network network = network_of(request);
  installer::CondaResolver resolver(catalog, project.file, interpreter, targets, network);
  std::vector<std::string> specs;
  std::ranges::transform(project.file.specs, std::back_inserter(specs), &conda::Spec::text);
  if (specs.empty()) specs = {"pip"};
  const installer::CondaAnswer set =
      project.file.is_lock() ? resolver.locked() : resolver.solve(specs);
  installer::CondaFacts facts = resolver.gather(set);
  interpreter = installer::interpreter_in(set, interpreter);
  CatalogUse use{.date = catalog.date(), .resolved = true};
  if (auto pip = set.ok() ? project.pip_part(interpreter, resolver.provided_by(set)) : std::nullopt)
    use = add_releases(inventory, catalog, {std::move(*pip), interpreter}, request, extractor);
  if (!set.ok()) {
    use.resolved = false;
    facts.unread.emplace_back(project.path.empty() ? "this environment" : project.path);
    facts.notes.push_back(format("{} did not solve this: {}", resolver.name(), set.message));
  } else if (std::ranges::none_of(set.records, installer::is_cuda_build) && use.releases.empty()) {
    facts.notes.emplace_back(
        "none of these packages is a CUDA build; cuvet pick looks for builds that are");
  }
  if (!project.file.other_environments.empty())
    facts.notes.push_back(format("this is the environment {}; --group names another: {}",
                                 project.file.name, join_some(project.file.other_environments, 8)));
  for (const conda::Record* record : facts.read)
    use.releases.push_back({record->name, record->version, name_of(catalog::Source::downloaded)});
  if (!project.path.empty()) use.places[""] = {project.path, 1};
  for (const conda::Spec& spec : project.file.specs) {
    if (spec.line > 0) use.places.try_emplace(spec.name, project.path, spec.line);
  }
  std::ranges::copy(facts.unread, std::back_inserter(use.unread));
  std::ranges::copy(facts.passed_over, std::back_inserter(use.unread_dependencies));
  std::ranges::copy(facts.notes, std::back_inserter(use.notes));
  const auto requested = inventory.requested;
  inventory.append(std::move(facts.inventory));
  inventory.requested = requested;
  if (!facts.unread.empty()) inventory.files.push_back(unread_file(facts.unread));
  return use;
}

}  // namespace cuvet::app
