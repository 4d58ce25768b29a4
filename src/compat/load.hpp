// What the driver does when it is handed one module. tests/data/driver-truth records a real one.
#pragma once

#include <optional>
#include <string>

#include "compat/reason.hpp"
#include "compat/target.hpp"
#include "fatbin/module.hpp"

namespace cuvet {

enum class LoadStatus { native, jit, fails, unknown };

struct Load {
  LoadStatus status = LoadStatus::fails;
  std::optional<size_t> image;  // the one that the driver picks, even if that then fails
  int error = 0;                // what it returns; 0 unless the status is `fails`
  Reason reason = reason::kNoImage;

  bool operator==(const Load&) const = default;
  bool loads() const { return status == LoadStatus::native || status == LoadStatus::jit; }
};

Load predict_load(const Module& module, const Target& target);
// What becomes of image `index` if it is the one picked.
Load predict_image(const Module& module, size_t index, const Target& target);
// The images that fit, in the driver's order of preference. It only ever tries the first.
std::vector<size_t> fitting_images(const Module& module, const Target& target);

bool reads_zstd(const DriverInfo& driver);
// The oldest toolkit that can have written this cubin.
std::optional<Version> least_toolkit(const Image& cubin);

// Why each image was picked or passed over, with images of one fate on one line.
std::vector<std::string> attempt_lines(const Module& module, const Target& target,
                                       const Load& load);
Basis basis_of(const Load& load, const Target& target);

// "error 209 (cudaErrorNoKernelImageForDevice): no kernel image is available ..."
std::string describe_cuda_error(int code);

}  // namespace cuvet
