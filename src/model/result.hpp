// What `check` found. Every report is made from this model alone.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cuvet/verdict.hpp"
#include "model/change.hpp"
#include "model/chosen_targets.hpp"
#include "model/finding.hpp"
#include "model/load.hpp"
#include "model/program.hpp"
#include "model/sizes.hpp"

namespace cuvet::inline model {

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

// How a file's verdict counts towards that of the whole. judge/counting.cpp decides it, once.
struct Counting {
  enum class Weight {
    full,
    without_jit,      // Ordinary use does not compile its PTX.
    at_most_partial,  // The rest of its package works without it.
    set_aside,        // It cannot run, and ordinary use does not need it.
  };
  std::string_view rule = "needed";
  Weight weight = Weight::full;
  bool sets_minimum_driver = true;
};

struct FileResult {
  const Part* file = nullptr;
  Verdict verdict = Verdict::no_device_code;
  Reason reason = reason::kNoDeviceCode;
  int error = 0;
  std::optional<DriverFloor> min_driver;  // nothing where no driver helps
  ModuleCounts counts;
  std::vector<Load> loads;        // one for each of the file's sets
  std::vector<Finding> findings;  // worst first
  bool lacks_code = false;        // for this GPU, whatever the driver
  bool cannot_load = false;       // The loader or its package refuses it, whatever the GPU.
  Counting counting{};
  // A fault of its whole package is told at one file, and counts however that file does.
  Verdict package_fault = Verdict::no_device_code;

  const FileFacts& facts() const { return *file->facts; }
  bool is_unread() const { return facts().problem && reason != reason::kIgnored; }
  // For a failure of host code. It comes before any kernel is launched, so the user sees it first.
  void add_failure(Finding finding, Verdict outcome);
  bool is_optional() const {
    return counting.weight == Counting::Weight::set_aside && runs(package_fault);
  }
  // Its verdict, as it counts towards that of the whole.
  Verdict counts_as() const;
};

// The files of one package that have to do with CUDA, or that have a finding.
struct PackageResult {
  std::string name;
  Verdict verdict = Verdict::no_device_code;
  std::vector<size_t> files;  // worst first
  bool is_vendors = true;     // it holds only libraries of NVIDIA's
};

// One kind of finding, and the files that share it.
struct Trouble {
  size_t finding = 0;         // of the first of them
  std::vector<size_t> files;  // worst first
};

struct TargetResult {
  Target target;
  Verdict verdict = Verdict::no_device_code;
  std::optional<DriverFloor> min_driver{};
  const Part* min_driver_set_by = nullptr;  // where one file of several raises it
  bool driver_mends_some = false;           // though no driver mends all
  std::vector<FileResult> files{};          // worst first
  std::vector<PackageResult> packages{};    // worst first, then largest first
  std::vector<Finding> findings{};          // about the target, or about several files
  uint64_t jit_bytes = 0;                   // the PTX of the files whose verdict is `jit`
  uint64_t ordinary_jit_bytes = 0;  // the part of that which ordinary use is likely to compile
  // What the files of a tree were judged for, where an image or a compat libcuda changes that.
  std::map<size_t, Target> target_in_tree{};

  std::vector<Trouble> troubles{};  // errors first
  std::vector<Remedy> fixes{};      // for the whole: by trouble, then cheapest first

  const Target& target_of(const Part& file) const;
  // The first file that could not be read, and that is not ignored.
  const FileResult* unread_file() const;
};

// How many troubles get fixes, and room on the first screen.
constexpr size_t kTroublesExplained = 4;

struct PackageRow {
  std::string name;
  std::vector<Verdict> verdicts;  // one for each target
};

// What a new driver does to one package on one kind of node.
struct PackageChange {
  size_t kind = 0;
  std::string package;
  Verdict before = Verdict::no_device_code;
  Verdict after = Verdict::no_device_code;
  Change change = Change::same;
  Reason reason{};          // of its worst file afterwards
  uint64_t cold_bytes = 0;  // the PTX that the new driver has to compile, having no cache yet
};

struct Upgrade {
  std::string driver;
  std::vector<TargetResult> results;  // one for each of those before
  std::vector<PackageChange> changes;
  std::vector<Remedy> plan{};  // for the kinds on which something breaks

  bool has(Change change) const;
};

// What became of the requirements among the inputs.
struct CatalogUse {
  struct Release {
    std::string name;
    std::string version;
    std::string source;  // read, documented or downloaded
  };
  std::string date;
  bool resolved = false;  // An installer or a lock gave the set.
  std::vector<Release> releases{};
  std::vector<std::string> unread{};  // these make the verdict unknown, at best
  std::vector<std::string> unread_dependencies{};
  std::vector<std::string> from_source{};
  std::vector<std::string> notes{};
  // The file and line that ask for each package. The empty name stands for all the others.
  std::map<std::string, std::pair<std::string, size_t>> places{};
};

// The properties that a wheel could truthfully declare as a variant, each as the drafts write it:
// "nvidia :: sm_arch :: 80_real".
struct VariantProperties {
  std::string wheel;
  std::vector<std::string> properties;
};

struct CheckResult {
  std::shared_ptr<const Program> program;  // which the results point into
  std::vector<std::string> paths;
  std::vector<TargetResult> results{};
  // Set where no GPU was named or found, so that every architecture stands in; it says why.
  std::optional<std::string> survey{};

  std::vector<NodeKind> fleet{};     // one for each result, or none
  std::vector<std::string> notes{};  // on how the question was read
  std::vector<PackageRow> matrix{};  // worst first
  std::vector<Remedy> plan{};        // for a fleet

  // Only where a grid of GPUs by drivers was asked for.
  std::vector<TargetResult> grid{};
  std::vector<TargetSize> sizes{};

  // In a survey, what stops CUDA on this machine if it has a GPU or a driver.
  std::vector<Finding> driver_failures{};
  std::optional<CatalogUse> catalog{};

  std::vector<UnreadNodes> unread{};  // these make the verdict unknown, at best
  std::optional<Upgrade> upgrade{};
  // Errors that hold on every target, such as a broken size limit, by the path that was named.
  std::vector<std::pair<std::string, Finding>> path_errors{};
  std::vector<VariantProperties> variants{};
  std::vector<TargetResult> supported{};  // every architecture, where a table of them was asked for

  Verdict verdict() const;
};

}  // namespace cuvet::inline model
