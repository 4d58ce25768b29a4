#pragma once

#include <map>

#include "model/program.hpp"

namespace cuvet::judge {

enum class Carried {
  profiler,
  special,     // loaded, but for a feature that few programs use
  on_request,  // only files that the import need not load lead to it
  unused,      // a static library in a Python package, or a library that nothing loads
};

// The files that a program carries and that ordinary use does not run. A library that is checked by
// itself is never among them.
std::map<const Part*, Carried> carried_files(const Program& program);

bool is_vendor_file(const Part& file);

}  // namespace cuvet::judge
