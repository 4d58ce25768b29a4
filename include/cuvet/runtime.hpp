#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "cuvet/device.hpp"

namespace cuvet::runtime {

struct ModuleState;
struct KernelState;

/// No image could be loaded. what() says why each was passed over, as `cuvet check` does.
class LoadError : public Error {
 public:
  LoadError(const std::string& message, int code, std::string jit_log)
      : Error(message), code_(code), jit_log_(std::move(jit_log)) {}
  int code() const { return code_; }
  const std::string& jit_log() const { return jit_log_; }

 private:
  int code_;
  std::string jit_log_;
};

/// A launch was refused before the driver saw it.
class LaunchError : public Error {
 public:
  explicit LaunchError(const std::string& message, std::optional<Violation> violation = {})
      : Error(message), violation_(std::move(violation)) {}
  /// Set where the cause is a limit.
  const std::optional<Violation>& violation() const { return violation_; }

 private:
  std::optional<Violation> violation_;
};

struct Launch {
  Dim3 grid;
  Dim3 block;
  uint32_t shared_bytes = 0;  ///< dynamic; the opt-in is made when it is needed
  void* stream = nullptr;     ///< Stream::handle(), or any CUstream or cudaStream_t
  /// Run a grid that is over the limits as several launches on the stream. Blocks must not wait for
  /// one another. This needs the kernel's PTX, or else a BlockOffset argument.
  bool oversized = false;
  bool cooperative = false;
};

/// Stands for a `uint3` parameter that the kernel adds to blockIdx by itself. cuvet fills it in for
/// each piece of an oversized grid; gridDim is then the piece's, not the whole grid's.
struct BlockOffset {
  Dim3 value{0, 0, 0};
};

class Kernel {
 public:
  const std::string& name() const;
  /// What it was compiled for and what it runs as: 20 and 90 for compute_20 PTX on an H100.
  int virtual_architecture() const;
  int real_architecture() const;
  int registers() const;
  const LaunchLimits& limits() const;
  /// The block size that keeps the most threads resident.
  uint32_t suggested_block_size(uint32_t shared_bytes = 0) const;
  /// The CUfunction.
  void* handle() const;

  /// Arguments are passed by value, and their count and sizes must match the kernel's parameters.
  /// Throws LaunchError or DriverError.
  template <typename... Args>
  void launch(const Launch& launch, const Args&... args) const {
    launch_values(launch, value_of(args)...);
  }

 private:
  friend class Module;
  explicit Kernel(std::shared_ptr<const KernelState> state) : state_(std::move(state)) {}

  template <typename T>
  static T value_of(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>, "a kernel argument is copied byte by byte");
    return value;
  }
  template <typename T>
  static T* value_of(const Buffer<T>& buffer) {
    return buffer.data();
  }

  template <typename... Values>
  void launch_values(const Launch& launch, Values... values) const {
    static constexpr std::array<uint32_t, sizeof...(Values)> kSizes{sizeof(Values)...};
    std::array<void*, sizeof...(Values) + 1> pointers{&values...};  // one spare, for a grid's piece
    BlockOffset* offset = nullptr;
    (find_offset(values, offset), ...);
    launch_erased(launch, pointers.data(), kSizes, offset);
  }
  template <typename T>
  static void find_offset([[maybe_unused]] T& value, [[maybe_unused]] BlockOffset*& offset) {
    if constexpr (std::is_same_v<T, BlockOffset>) offset = &value;
  }
  void launch_erased(const Launch& launch, void** arguments, std::span<const uint32_t> sizes,
                     BlockOffset* offset) const;

  std::shared_ptr<const KernelState> state_;
};

struct LoadOptions {
  /// Load the PTX already rewritten for oversized grids, in place of any cubin. A module with
  /// `__device__` or `__constant__` variables needs this; others are rewritten at first need.
  bool oversized_grids = false;
};

/// The image that was loaded.
struct Choice {
  std::string source;     ///< its file, or "memory"
  size_t image = 0;       ///< in that file, from 0
  std::string target;     ///< "sm_90" or "compute_75"
  bool compiled = false;  ///< from PTX, by the driver or earlier into its cache
  std::string jit_log;
};

/// Loads the best image that works. Unlike the driver, it goes on to the next one when PTX is too
/// new or fails to compile, and it unpacks zstd for drivers that cannot. Throws LoadError, or
/// IoError or MalformedInput for a file that cannot be read.
class Module {
 public:
  /// A fat binary, a cubin or PTX text. The bytes are not needed afterwards.
  static Module from_memory(const Device& device, std::string_view bytes,
                            const LoadOptions& options = {});
  static Module from_file(const Device& device, const std::string& path,
                          const LoadOptions& options = {});
  /// Builds of one program for several GPUs, of which one is loaded.
  static Module from_files(const Device& device, const std::vector<std::string>& paths,
                           const LoadOptions& options = {});

  const Choice& choice() const;
  std::vector<std::string> kernel_names() const;
  /// By its symbol, or by its C++ name if that is unique. Throws UsageError.
  Kernel kernel(const std::string& name) const;
  /// The CUmodule.
  void* handle() const;

 private:
  explicit Module(std::shared_ptr<const ModuleState> state) : state_(std::move(state)) {}

  std::shared_ptr<const ModuleState> state_;
};

}  // namespace cuvet::runtime
