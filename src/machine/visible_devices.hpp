#pragma once

#include <string>
#include <vector>

namespace cuvet::machine {

struct DeviceSelection {
  std::vector<size_t> devices;  // in the order that programs number them
  int error = 0;                // from cuInit
  std::string trouble;          // what is wrong with the value, if anything is
};

// What CUDA_VISIBLE_DEVICES selects of the GPUs with these UUIDs ("GPU-1a2b...").
DeviceSelection select_devices(std::string_view value, const std::vector<std::string>& uuids);

}  // namespace cuvet::machine
