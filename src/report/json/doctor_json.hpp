#pragma once

#include "machine/diagnosis.hpp"

namespace cuvet::report {

// A snapshot for `check --fleet` and for bug reports. It holds no user name, host name or GPU UUID.
std::string diagnosis_json(const machine::Diagnosis& diagnosis);

}  // namespace cuvet::report
