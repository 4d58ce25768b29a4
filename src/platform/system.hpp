// The machine, its disks and the user.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace cuvet::platform {

// Empty if unknown.
std::string host_name();
std::string account_name();

struct Disk {
  uint64_t free_bytes = 0;
  bool transient = false;  // it is in memory, or is a container's own layer
};

std::optional<Disk> disk_holding(const std::string& path);
// Whether this is a folder in which the user may make files.
bool can_write_in(const std::string& folder);

}  // namespace cuvet::platform
