#pragma once

#include "machine/diagnosis.hpp"
#include "report/text/page.hpp"

namespace cuvet::report {

void write_diagnosis(Page& page, const machine::Diagnosis& diagnosis);
// A snapshot for `check --fleet` and for bug reports. It holds no user name, host name or GPU UUID.
std::string diagnosis_json(const machine::Diagnosis& diagnosis);

}  // namespace cuvet::report
