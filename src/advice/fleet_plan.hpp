#pragma once

#include "model/result.hpp"

namespace cuvet::advice {

// The fewest changes that make every kind of node work. One change is a driver for one kind of
// node, or a new copy of one package. Of plans equally short, repairs beat drivers beat rebuilds.
std::vector<Remedy> fleet_plan(const CheckResult& check);

}  // namespace cuvet::advice
