#include "model/location.hpp"

#include "base/text.hpp"

namespace cuvet::inline model {

Location Location::inside(std::string member) const {
  Location nested = *this;
  nested.names.push_back(std::move(member));
  return nested;
}

std::string_view Location::leaf() const { return base_name(names.back()); }

std::string Location::str() const { return join(names, "!"); }

}  // namespace cuvet::inline model
