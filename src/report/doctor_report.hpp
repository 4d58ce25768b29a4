#pragma once

#include "host/diagnosis.hpp"
#include "report/page.hpp"

namespace cuvet {

void write_diagnosis(Page& page, const Diagnosis& diagnosis);
// A snapshot for `check --fleet` and for bug reports. It holds no user name, host name or GPU UUID.
std::string diagnosis_json(const Diagnosis& diagnosis);

}  // namespace cuvet
