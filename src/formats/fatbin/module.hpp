#pragma once

#include "base/bytes.hpp"
#include "formats/fatbin/image.hpp"

namespace cuvet::fatbin {

// How a module comes to be loaded.
enum class Role : uint8_t {
  registered,   // at start-up, through a wrapper in .nvFatBinSegment; or it is the whole file
  device_link,  // registered, and the result of device linking (-rdc)
  link_input,   // an input of that link, kept for the driver to fall back on
  on_demand,    // host code finds it by itself
};

// What the driver is handed in one load: a fat binary container, or a bare cubin or PTX.
struct Module {
  std::string section;
  uint64_t offset = 0;
  uint64_t size = 0;
  Role role = Role::registered;
  bool bare = false;
  std::vector<Image> images;
  // Unset until a payload is read. Such a module counts as one that has kernels.
  std::optional<bool> has_kernels;

  bool counts() const { return has_kernels.value_or(true); }
  bool has_cubin() const;
  // The kernels of the fullest image that has been read.
  const std::vector<Kernel>& known_kernels() const;
  // The image to read for its kernels: the largest cubin, or else the largest PTX.
  Image* fullest_image();
};

const char* name_of(Role role);

// Whether `bytes` starts as a container, a cubin or PTX does.
bool starts_like_module(Bytes bytes);
// The container, cubin or PTX that starts `bytes`. PTX ends at the first NUL.
Module read_module(Bytes bytes);

}  // namespace cuvet::fatbin
