// What runs have used, as `run --trace` saves it. docs/reference/run.md has the format.
#pragma once

#include <map>
#include <set>

#include "model/facts.hpp"
#include "model/target.hpp"

namespace cuvet::trace {

constexpr int kTraceVersion = 1;

// A module is known by its content, so a trace still serves where its files have moved.
struct Fingerprint {
  uint64_t size = 0;
  uint32_t crc32 = 0;
  auto operator<=>(const Fingerprint&) const = default;
  static Fingerprint of(Bytes module);
};

struct UsedModule {
  Fingerprint fingerprint;
  std::set<std::string> kernels{};  // that were asked for
};

struct UsedGpu {
  std::string name;
  Capability cc;
  auto operator<=>(const UsedGpu&) const = default;
};

struct Trace {
  bool complete = true;
  std::set<UsedGpu> gpus{};
  // Every file that a process with libcuda had loaded, with its used modules by their offsets.
  std::map<std::string, std::map<uint64_t, UsedModule>> files{};
  // Those that lay in no file: made at run time, or unpacked by their library.
  std::map<Fingerprint, std::set<std::string>> from_memory{};
  // Kernels whose module was loaded unseen, as runtimes before CUDA 12 do it.
  std::set<std::string> unplaced{};

  void merge(const Trace& other);
  // The used modules of every file of this name, by their offsets; nothing if none was loaded.
  std::optional<std::map<uint64_t, UsedModule>> modules_of(std::string_view file_name) const;
  // False if every file of this name used a module that is not among these.
  bool is_of_this_build(std::string_view file_name, const std::set<Fingerprint>& modules) const;
  // Whether the file's modules may have been used with no sign of it here.
  bool may_miss(const FileFacts& file) const;
};

std::string write_trace(const Trace& trace);
// Throws MalformedInput.
Trace read_trace(std::string_view text);
// All of them as one. Throws IoError, or UsageError, which names the file.
Trace read_traces(const std::vector<std::string>& paths);

// For files with device code that a trace knows nothing of.
[[noreturn]] void throw_none_was_traced();

}  // namespace cuvet::trace
