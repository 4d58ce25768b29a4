// Tells requirements from paths, and reads them.
#pragma once

#include "installer/gather.hpp"
#include "project/project.hpp"

namespace cuvet::app {

// How the catalog is asked, as a user gave it.
struct CatalogRequest {
  std::vector<std::string> files{};     // of requirements, whatever they are called
  std::vector<std::string> catalogs{};  // after those that CUVET_CATALOG lists
  std::optional<std::string> only{};    // a catalog in place of all others
  std::optional<std::string> python{};
  std::optional<std::string> platform{};
  python::Features features{};
  std::vector<std::string> pip_options{};  // as words for pip install
  bool offline = false;
  bool download = false;      // There is no limit on what is fetched.
  bool without_pins = false;  // only what is named is judged
  std::function<void(const std::string&)> on_status{};
};

std::unique_ptr<catalog::Catalog> open_catalog(const CatalogRequest& request);

// Whether a word on the command line is a requirement or a file of them, and not a path to judge.
// A bare name that the catalog lacks is one only among other requirements.
bool names_requirements(const std::string& word, const CatalogRequest& request, bool among_others);

// The N of the Python 3.N that was given. Throws UsageError.
std::optional<uint32_t> given_python(const CatalogRequest& request);
installer::Network network_of(const CatalogRequest& request);

// What was given; or else the python3 on PATH, and the targets' CPU. Throws UsageError.
catalog::Interpreter usual_interpreter(const CatalogRequest& request,
                                       const catalog::Catalog& catalog,
                                       const std::vector<Target>& targets);

struct OpenProject {
  project::Project project;
  catalog::Interpreter interpreter{};
  std::vector<std::string> notes{};
};
// The interpreter is the usual one, as far as the project allows it. Throws UsageError or IoError.
OpenProject open_project(std::vector<std::string> words, const CatalogRequest& request,
                         const catalog::Catalog& catalog, const std::vector<Target>& targets);

}  // namespace cuvet::app
