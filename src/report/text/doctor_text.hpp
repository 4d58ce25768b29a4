#pragma once

#include "machine/diagnosis.hpp"
#include "report/text/page.hpp"

namespace cuvet::report {

void write_diagnosis(Page& page, const machine::Diagnosis& diagnosis);

}  // namespace cuvet::report
