#pragma once

#include "app/requirements.hpp"
#include "extract/extract.hpp"
#include "model/result.hpp"

namespace cuvet::app {

// Stands in an inventory for the packages that may hold GPU code and were not read.
PlacedFile unread_file(const std::vector<std::string>& unread);

// Adds the facts of what a lock holds, or of what an installer would install for the project. What
// may hold GPU code and was not read becomes one file with a problem, and so is never a pass.
CatalogUse add_releases(Inventory& inventory, catalog::Catalog& catalog, const OpenProject& opened,
                        const CatalogRequest& request, const extract::Extractor& extractor);

}  // namespace cuvet::app
