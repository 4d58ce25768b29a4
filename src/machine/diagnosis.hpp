#pragma once

#include "machine/machine.hpp"

namespace cuvet::machine {

struct Diagnosis {
  ThisMachine machine;
  std::vector<Finding> findings;  // errors first

  // An error: something that stops CUDA programs here.
  bool has_problem() const { return !findings.empty() && findings[0].severity == Severity::error; }
};

Diagnosis diagnose(ThisMachine machine);

// Whether code from this toolkit suits the driver: "yes", "cubins only" or "no".
const char* suits_driver(Version toolkit, Version driver);

}  // namespace cuvet::machine
