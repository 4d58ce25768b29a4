#include "model/package.hpp"

#include <algorithm>

#include "formats/python/release.hpp"

namespace cuvet::inline model {

bool Need::is_broken() const {
  return applies && installed != nullptr &&
         !python::satisfies(installed->version, requirement.specifier).value_or(true);
}

const Need* Package::need_for(const Package& other) const {
  const auto found = std::ranges::find_if(
      needs, [&](const Need& need) { return need.applies && need.installed == &other; });
  return found == needs.end() ? nullptr : &*found;
}

}  // namespace cuvet::inline model
