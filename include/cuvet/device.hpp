#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "cuvet/error.hpp"
#include "cuvet/limits.hpp"

/// Loads and launches kernels through the CUDA driver, which it opens at run time. Every object is
/// a shared handle that keeps alive what it needs, and may be used from several threads at once.
namespace cuvet::runtime {

struct DeviceState;

/// The driver is missing or unusable, or one of its calls failed.
class DriverError : public Error {
 public:
  enum class Kind { no_driver, stub, old_driver, no_device, call_failed };

  DriverError(Kind kind, int code, const std::string& message)
      : Error(message), kind_(kind), code_(code) {}
  Kind kind() const { return kind_; }
  /// The driver's CUresult, or 0 if it gave none.
  int code() const { return code_; }

 private:
  Kind kind_;
  int code_;
};

struct DeviceLimits {
  Dim3 grid;
  Dim3 block;
  uint32_t threads_per_block = 0;
  uint32_t registers_per_block = 0;
  uint32_t shared_bytes_per_block = 0;  ///< with the opt-in
  uint32_t multiprocessors = 0;
  uint64_t memory_bytes = 0;
};

/// What a code generator should emit for this GPU and driver.
struct CodeTarget {
  std::string target;           ///< "sm_90"
  std::string specific_target;  ///< "sm_90a", which unlocks all features; else the same as `target`
  std::string ptx_version;      ///< the highest that the driver reads: "9.0"
  std::string llvm_triple;      ///< "nvptx64-nvidia-cuda"
  std::string llvm_features;    ///< "+ptx90"
};

/// A GPU and its primary context, which the runtime API and libraries such as cuBLAS share.
class Device {
 public:
  /// Both throw DriverError; count() gives 0 where the driver sees no device.
  explicit Device(int ordinal = 0);
  static int count();

  int ordinal() const;
  const std::string& name() const;
  /// 90 for compute capability 9.0.
  int capability() const;
  /// 13000 for CUDA 13.0.
  int driver_version() const;
  DeviceLimits limits() const;
  bool unified_addressing() const;
  int address_bits() const;
  CodeTarget code_target() const;

  /// The CUcontext.
  void* context() const;
  /// Makes it this thread's context, as cudaSetDevice does. cuvet itself does not need this.
  void make_current() const;
  void synchronize() const;

  const std::shared_ptr<const DeviceState>& state() const { return state_; }

 private:
  std::shared_ptr<const DeviceState> state_;
};

class Stream {
 public:
  explicit Stream(const Device& device);

  /// The CUstream, which is also a cudaStream_t.
  void* handle() const { return handle_.get(); }
  void synchronize() const;

 private:
  Device device_;
  std::shared_ptr<void> handle_;
};

/// Untyped device memory. Copies wait for work on every Stream, and throw UsageError past the end.
class Memory {
 public:
  Memory(const Device& device, size_t count, size_t item_bytes);

  void* address() const { return address_.get(); }
  size_t bytes() const { return bytes_; }
  void write(const void* source, size_t bytes) const;
  void read(void* destination, size_t bytes) const;

 private:
  Device device_;
  size_t bytes_ = 0;
  std::shared_ptr<void> address_;
};

/// An array in device memory, zeroed at first. Given to a kernel, it is a `T*`.
template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer(const Device& device, size_t count) : memory_(device, count, sizeof(T)) {}
  Buffer(const Device& device, std::span<const T> values) : Buffer(device, values.size()) {
    upload(values);
  }

  T* data() const { return static_cast<T*>(memory_.address()); }
  size_t size() const { return memory_.bytes() / sizeof(T); }
  void upload(std::span<const T> values) const {
    memory_.write(values.data(), values.size_bytes());
  }
  std::vector<T> download() const {
    std::vector<T> values(size());
    memory_.read(values.data(), memory_.bytes());
    return values;
  }

 private:
  Memory memory_;
};

}  // namespace cuvet::runtime
