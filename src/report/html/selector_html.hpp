#pragma once

#include "app/selector.hpp"

namespace cuvet::report {

// One page that needs no network. Its script only looks answers up, and has no rule of its own.
std::string selector_html(const app::Selector& selector);

}  // namespace cuvet::report
