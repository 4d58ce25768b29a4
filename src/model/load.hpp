#pragma once

#include <cstddef>
#include <optional>

#include "model/reason.hpp"

namespace cuvet::inline model {

enum class LoadStatus { native, jit, fails, unknown };

// What a driver does with one module.
struct Load {
  LoadStatus status = LoadStatus::fails;
  std::optional<size_t> image;  // the one that the driver picks, even if that then fails
  int error = 0;                // what it returns; 0 unless the status is `fails`
  Reason reason = reason::kNoImage;

  bool operator==(const Load&) const = default;
  bool loads() const { return status == LoadStatus::native || status == LoadStatus::jit; }
};

}  // namespace cuvet::inline model
