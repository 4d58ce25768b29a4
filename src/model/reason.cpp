#include "model/reason.hpp"

#include <array>

namespace cuvet::inline model {

const char* name_of(Basis basis) {
  return std::array{"measured", "documented", "inferred"}[static_cast<size_t>(basis)];
}

}  // namespace cuvet::inline model
