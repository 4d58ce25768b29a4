#pragma once

#include <string_view>

#include "model/tree.hpp"

namespace cuvet::source {

// The path up to its first folder in site-packages, with no final slash; empty outside one.
std::string_view folder_in_site_packages(std::string_view path);

// Follows each package's imports from its outermost __init__.py, leaves the outcome there, and
// drops the other files' outlines.
void sum_up_python(Tree& tree);

}  // namespace cuvet::source
