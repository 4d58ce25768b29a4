// Which package each file belongs to, for summaries.
#pragma once

#include "model/inventory.hpp"

namespace cuvet::resolve {

// From its path alone: its folder in site-packages, its archive, or its folder under `argument`.
std::string default_package(const Inventory& inventory, const FileInventory& file,
                            std::string_view argument);

// Gives files that a Python RECORD lists the name of their distribution.
void assign_python_packages(Inventory& inventory, const std::vector<std::string>& records_on_disk);

// The site-packages folder that `location` is in.
std::optional<std::string> site_packages_of(std::string_view location);

}  // namespace cuvet::resolve
