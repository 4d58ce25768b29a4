#pragma once

#include "machine/jit_cache.hpp"
#include "machine/worker_pool.hpp"

namespace cuvet::machine {

struct WarmOptions {
  bool status_only = false;
  std::optional<size_t> jobs;
  std::chrono::seconds timeout{3600};  // for one module
  std::function<void(const std::string&)> on_reading;
  std::function<void(const std::string&)> on_progress;
};

// One distinct module on one GPU model.
struct WarmModule {
  std::string path;
  uint64_t offset = 0;
  uint64_t ptx_bytes = 0;
  std::string gpu;
  LoadOutcome outcome;  // of compiling it
  bool cached = false;  // as a load with the JIT forbidden shows
};

struct WarmResult {
  bool status_only = false;
  std::vector<WarmModule> modules;  // largest first
  std::vector<Finding> findings;    // about the cache, and what cannot be warmed
  JitCache cache;
  size_t workers = 0;
  double seconds = 0;
  Verdict verdict = Verdict::no_device_code;  // of `check`

  size_t cached_count() const;
};

// Fills the driver's JIT cache with what these files would have it compile on this machine's GPUs.
// Throws UsageError if it has none.
WarmResult warm(const std::vector<std::string>& paths, ChosenTargets chosen,
                const WarmOptions& options);

}  // namespace cuvet::machine
