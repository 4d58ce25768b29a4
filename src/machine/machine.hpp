// Facts about this machine. diagnosis.hpp finds the problems in them.
#pragma once

#include "machine/jit_cache.hpp"
#include "machine/probe.hpp"
#include "machine/toolkits.hpp"

namespace cuvet::machine {

struct DriverCopy {
  std::string path;
  std::string kind;  // "driver", "stub" or "compat"
  std::string release;
  bool on_library_path = false;
  bool loads = false;
};

struct OpenClDriver {
  std::string library;
  bool obeys_cuda_visible_devices = false;
  std::string restricted_by;
};

struct ThisMachine {
  std::vector<std::string> platform;  // "container", "WSL", "Jetson"
  Environment variables;              // those that bear on CUDA
  DriverProbe probe;                  // as a program started here would find it
  std::vector<ProbedGpu> gpus;        // also those that CUDA_VISIBLE_DEVICES hides
  std::string kernel_release;
  std::vector<DriverCopy> copies;
  std::vector<ToolkitProgram> toolkits;
  JitCache cache;
  std::vector<OpenClDriver> opencl;

  const DriverCopy* loaded_copy() const;
  bool has_driver() const {
    return probe.cuda.major > 0 && (loaded_copy() == nullptr || loaded_copy()->kind != "stub");
  }
  // The number that programs know a GPU by; nothing if it is hidden.
  std::optional<size_t> ordinal_of(const ProbedGpu& gpu) const;
  bool is(std::string_view kind) const;
};

ThisMachine examine_machine();

}  // namespace cuvet::machine
