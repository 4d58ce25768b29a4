// What a file's host code needs of the driver, whatever its device code is.
#pragma once

#include "model/result.hpp"
#include "rules/target.hpp"

namespace cuvet::judge {

struct HostNeed {
  Reason reason;
  int error = 0;
  Basis basis = Basis::documented;
  std::string what;                  // "CUDA runtime 13.0, linked statically"
  std::optional<DriverFloor> floor;  // nothing where the tables end before it

  bool met_by(const DriverInfo& driver) const { return floor && rules::meets(driver, *floor); }
};

std::vector<HostNeed> host_needs(const FileFacts& file, bool windows_numbers);

// The major version of the NVRTC that it links to, or of the oldest that it may open.
std::optional<int> nvrtc_major_of(const FileFacts& file);

// Windows numbers its drivers differently, and never with three parts.
bool uses_windows_numbers(const FileFacts& file, const DriverInfo& driver);

}  // namespace cuvet::judge
