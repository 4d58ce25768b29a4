// `check` on a conda environment that is described, and not installed.
#pragma once

#include "app/releases.hpp"
#include "project/conda_project.hpp"

namespace cuvet::app {

// Returns nothing if the words are for pip. It asks conda for the Python
// that was given. Throws UsageError or IoError.
std::optional<project::CondaProject> open_conda_project(std::vector<std::string> words,
                                                        const CatalogRequest& request,
                                                        bool is_for_conda,
                                                        const catalog::Interpreter& interpreter);

// Adds the facts of what conda would install, and then of what pip would.
CatalogUse add_conda_packages(Inventory& inventory, catalog::Catalog& catalog,
                              const project::CondaProject& project,
                              catalog::Interpreter interpreter, const std::vector<Target>& targets,
                              const CatalogRequest& request, const extract::Extractor& extractor);

}  // namespace cuvet::app
