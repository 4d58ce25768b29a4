#pragma once

namespace cuvet::report {

constexpr const char* kLicenceReminder =
    "A binary's licence may forbid passing on a changed copy, as NVIDIA's does.";

}  // namespace cuvet::report
