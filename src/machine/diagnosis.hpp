#pragma once

#include <array>

#include "machine/machine.hpp"

namespace cuvet::machine {

// Which of a toolkit's output a driver runs.
enum class DriverSuits { yes, cubins_only, no };
const char* name_of(DriverSuits suits);
DriverSuits suits_driver(Version toolkit, Version driver);

struct ToolkitFit {
  bool targets_every_gpu = false;
  DriverSuits suits_driver = DriverSuits::no;
};

struct ExaminedToolkit {
  ToolkitProgram program;
  std::optional<ToolkitFit> fit;  // nothing without its version, or without a GPU
};

struct GpuLimits {
  int multiprocessors = 0;
  int threads_per_block = 0;
  int threads_per_multiprocessor = 0;
  int warp_size = 0;
  std::array<int, 3> block{};
  std::array<int, 3> grid{};
  int registers_per_block = 0;
  int shared_bytes_per_block = 0;
  int shared_bytes_per_block_opt_in = 0;
  int shared_bytes_per_multiprocessor = 0;
  int constant_bytes = 0;
  int l2_cache_bytes = 0;
};

struct ExaminedGpu {
  std::string name;
  Capability cc;
  uint64_t memory_bytes = 0;
  std::optional<size_t> ordinal;  // that programs know it by; nothing if it is hidden
  bool unified_addressing = false;
  GpuLimits limits;
  // Nothing while current releases support it.
  std::optional<int> last_driver;
  std::optional<Version> last_toolkit;
};

struct Diagnosis {
  ThisMachine machine;
  std::vector<Finding> findings;     // errors first
  std::optional<DriverInfo> driver;  // nothing without one, or with a stub
  std::vector<ExaminedGpu> gpus;
  std::vector<ExaminedToolkit> toolkits;

  // An error: something that stops CUDA programs here.
  bool has_problem() const { return !findings.empty() && findings[0].severity == Severity::error; }
};

Diagnosis diagnose(ThisMachine machine);

// Why a driver that listed no GPU did not. Empty on a machine that is not meant to have one: it has
// no such hardware, and no libcuda or only a stub.
std::vector<Finding> driver_failures(const DriverProbe& probe);

}  // namespace cuvet::machine
