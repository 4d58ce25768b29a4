// Rewrites PTX so that a launch can be one piece of a larger grid.
//
// Each kernel gains a last parameter with its piece's offset and the whole grid's size, and every
// read of %ctaid or %nctaid becomes a read of a register computed from that. Device functions
// cannot see kernel parameters, so a kernel that reaches one which needs them copies them to shared
// memory. Nothing is kept in global state, so launches on several streams cannot disturb one
// another.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "cuvet/limits.hpp"

namespace cuvet::runtime {

// The parameter that is added.
struct GridPiece {
  Dim3 offset;
  Dim3 whole;
};

struct WidePtx {
  std::string text;
  // Kernels that would give wrong results if their grid were split, each with the reason.
  std::map<std::string, std::string, std::less<>> unsplittable;
  // A __device__ or __constant__ variable, if it has any. A second copy of the module would not
  // share it with the first.
  std::string variable;
};

// Throws LaunchError for PTX that cannot be rewritten at all.
WidePtx widen_grids(std::string_view ptx);

}  // namespace cuvet::runtime
