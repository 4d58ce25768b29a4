// What `check` found. Every report is made from this model alone.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cuvet/verdict.hpp"
#include "model/chosen_targets.hpp"
#include "model/inventory.hpp"
#include "model/load.hpp"

namespace cuvet::inline model {

enum class Severity { note, warning, error };
const char* name_of(Severity severity);

// From cheapest to dearest.
enum class Effort { setting, command, install, driver, rebuild };

struct Remedy {
  Effort effort = Effort::command;
  std::string text;
  std::string command{};  // ready to paste; may be empty

  bool operator==(const Remedy&) const = default;
};

struct Finding {
  Reason reason;
  Severity severity = Severity::note;
  Basis basis = Basis::documented;
  std::string message;
  int error = 0;  // the CUDA error that the user will see, if there is one
  std::vector<std::string> evidence{};
  std::vector<std::string> kernels{};  // mangled
  bool more_kernels = false;           // some modules were not read for their names
  std::vector<Remedy> remedies{};
};

// Only modules that hold kernels and that the file will load are counted.
struct ModuleCounts {
  size_t native = 0;
  size_t jit = 0;
  size_t failing = 0;
  size_t unknown = 0;
  size_t for_other_gpus = 0;  // cannot load, but host code does not launch them
  uint64_t jit_bytes = 0;     // of PTX

  size_t total() const { return native + jit + failing + unknown + for_other_gpus; }
  ModuleCounts& operator+=(const ModuleCounts& other);
};

struct FileResult {
  const FileInventory* file = nullptr;
  Verdict verdict = Verdict::no_device_code;
  Reason reason = reason::kNoDeviceCode;
  int error = 0;
  std::optional<DriverFloor> min_driver;  // nothing where no driver helps
  ModuleCounts counts;
  std::vector<Load> loads;        // one for each of the file's sets
  std::vector<Finding> findings;  // worst first
  bool optional = false;          // it cannot run, but another file of its package stands in

  // Its verdict, as it bears on the whole.
  Verdict standing() const { return optional ? Verdict::no_device_code : verdict; }
};

struct TargetResult {
  Target target;
  Verdict verdict = Verdict::no_device_code;
  std::optional<DriverFloor> min_driver;
  std::vector<FileResult> files;  // in the inventory's order
  std::vector<Finding> findings;  // about the target, or about several files

  // The PTX of the files whose verdict is `jit`.
  uint64_t jit_bytes() const;
  // Worst first, and otherwise in order.
  std::vector<const FileResult*> worst_first() const;
};

struct CheckResult {
  std::shared_ptr<const Inventory> inventory;  // which the results point into
  std::vector<std::string> paths;
  std::vector<TargetResult> results;
  // Set where no GPU was named or found, so that every architecture stands in; it says why.
  std::optional<std::string> survey;

  std::vector<NodeKind> fleet;     // one for each result, or none
  std::vector<std::string> notes;  // on how the fleet files were read

  Verdict verdict() const;
};

}  // namespace cuvet::inline model
