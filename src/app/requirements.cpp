#include "app/requirements.hpp"

#include <algorithm>

#include "app/pull.hpp"
#include "base/error.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "machine/build_tools.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"

namespace cuvet::app {
namespace {

// Starting it would take longer than all the rest, and its real name tells as well.
std::optional<uint32_t> python_on_path() {
  const auto programs = platform::programs_on_path("python3");
  return programs.empty() ? std::nullopt : machine::python_version_at(programs[0]);
}

// Where the Python at hand does not suit the project, this is the nearest that does.
uint32_t python_for(const project::Project& project, uint32_t usual, bool was_given) {
  for (uint32_t distance = 0; distance < (was_given ? 1 : 20); ++distance) {
    for (const uint32_t minor : {usual + distance, usual - distance}) {
      if (minor < 32 && catalog::Interpreter{minor}.meets(project.requires_python)) return minor;
    }
  }
  throw UsageError(format("{} is for Python {}, and not for 3.{}", project.files.at(0),
                          project.requires_python, usual));
}

}  // namespace

std::unique_ptr<catalog::Catalog> open_catalog(const CatalogRequest& request) {
  const std::string listed = platform::environment_variable("CUVET_CATALOG").value_or("");
  std::vector<std::string> paths;
  for (const std::string_view path : split_any(listed, kPathSeparator)) paths.emplace_back(path);
  std::ranges::copy(request.catalogs, std::back_inserter(paths));
  const auto frozen =
      request.only ? request.only : platform::environment_variable("CUVET_BUILT_IN_CATALOG");
  if (!frozen || frozen->empty()) return std::make_unique<catalog::Catalog>(paths);
  if (request.only) paths.clear();
  paths.insert(paths.begin(), *frozen);
  return std::make_unique<catalog::Catalog>(paths, "");
}

bool names_requirements(const std::string& word, const CatalogRequest& request, bool among_others) {
  if (word == "-" || is_image_reference(word)) return false;
  if (const auto status = platform::find_status(word)) {
    const Lazy<std::shared_ptr<catalog::Catalog>> catalog([&] { return open_catalog(request); });
    return status->kind == platform::PathKind::file &&
           project::is_project_file(word,
                                    [&](const std::string& name) { return catalog()->has(name); });
  }
  python::Requirements file;
  if (contains(word, "pip") && contains(word, " install ")) return true;
  if (!python::add_requirement(file, word)) return false;
  if (file.requirements.empty()) return contains(word, "://");
  // A bare word is more often a mistyped path.
  const python::Requirement& asked = file.requirements[0];
  return !asked.specifier.empty() || !asked.extras.empty() ||
         (among_others && !contains(word, ".")) ||
         !open_catalog(request)->packages_named(asked.name).empty();
}

installer::Network network_of(const CatalogRequest& request) {
  const std::string setting = platform::environment_variable("CUVET_OFFLINE").value_or("");
  return {request.offline || (!setting.empty() && setting != "0"), request.download,
          request.on_status};
}

std::optional<uint32_t> given_python(const CatalogRequest& request) {
  if (!request.python) return std::nullopt;
  const auto version = Version::parse(*request.python);
  if (!version || version->major != 3 || version->minor > 31 || !contains(*request.python, "."))
    throw UsageError(format("--python takes a version such as 3.11, not '{}'", *request.python));
  return version->minor;
}

catalog::Interpreter usual_interpreter(const CatalogRequest& request,
                                       const catalog::Catalog& catalog,
                                       const std::vector<Target>& targets) {
  catalog::Interpreter interpreter{
      given_python(request).value_or(python_on_path().value_or(catalog.python()))};
  if (request.platform) {
    interpreter.set_platform(*request.platform);
  } else if (std::ranges::any_of(targets, [](const Target& target) {
               return target.gpu.cpu == object::Machine::aarch64;
             })) {
    interpreter.platform = catalog::Platform::linux_aarch64;
  } else if (kIsWindows) {
    interpreter.platform = catalog::Platform::windows_x86_64;
  }
  return interpreter;
}

OpenProject open_project(std::vector<std::string> words, const CatalogRequest& request,
                         const catalog::Catalog& catalog, const std::vector<Target>& targets) {
  std::ranges::copy(request.pip_options, std::back_inserter(words));
  OpenProject opened{project::read_project(words, request.files, request.features),
                     usual_interpreter(request, catalog, targets)};
  catalog::Interpreter& interpreter = opened.interpreter;
  const uint32_t usual = interpreter.python;
  interpreter.python = python_for(opened.project, usual, request.python.has_value());
  if (interpreter.python != usual)
    opened.notes.push_back(format("The project takes Python {}, so this is for {}.",
                                  opened.project.requires_python, interpreter.python_text()));
  opened.project.narrow_to(interpreter);
  return opened;
}

}  // namespace cuvet::app
