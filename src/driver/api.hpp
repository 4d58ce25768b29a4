// The part of the CUDA driver API that cuvet uses, declared here so that no CUDA header is needed.
// This folder is the only code that opens libcuda.
#pragma once

#include <cstddef>
#include <string>

#include "cuvet/error.hpp"

namespace cuvet {

using CuResult = int;

// Entry points are looked up under their versioned names, since the plain ones keep the 32-bit
// signatures of CUDA 2.
struct DriverApi {
  std::string path;  // of the library that the loader found
  int version = 0;   // 13000

  CuResult (*init)(unsigned flags) = nullptr;
  CuResult (*device_count)(int* count) = nullptr;
  CuResult (*device_get)(int* device, int ordinal) = nullptr;
  CuResult (*device_name)(char* name, int length, int device) = nullptr;
  CuResult (*device_attribute)(int* value, int attribute, int device) = nullptr;
  CuResult (*device_memory)(size_t* bytes, int device) = nullptr;
};

namespace device_attribute {
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;
}  // namespace device_attribute

class DriverUnavailable : public Error {
 public:
  using Error::Error;
};

// Opens libcuda.so.1 as any CUDA program would. It is never closed. Throws DriverUnavailable.
DriverApi open_driver();

}  // namespace cuvet
