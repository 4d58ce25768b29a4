// Many libraries hold modules for several GPUs and launch only those that suit the one at hand.
// Taking every module that cannot load for a failure condemns most of NVIDIA's own libraries;
// passing a file because something loads lets cuDNN through on a GPU that it dropped.
// src/judge/README.md gives the rule.
#pragma once

#include <unordered_map>
#include <vector>

#include "judge/signs.hpp"
#include "model/result.hpp"

namespace cuvet::judge {

enum class Excuse {
  none,
  known_library,
  rival_modules,
  same_kernels,
  named_for_a_gpu,
  narrow_target,
  vendor_code
};
std::string_view describe(Excuse excuse);

// A set of modules that bears on the verdict.
struct DecidingSet {
  size_t index = 0;  // in the file's sets
  Load load;
  Excuse excuse = Excuse::none;  // why it does not matter that these cannot load
};

struct Selection {
  // The few modules that load are too small a part to call the file partly working.
  bool hopeless = false;
  // The modules are alternatives for one job, so the best one that loads is used.
  bool alternatives = false;
  // What fails might be excused by its kernels' names, which a report does not have.
  bool needs_names = false;
};

// It keeps what it learns of the file from one target to the next.
class Selector {
 public:
  explicit Selector(const FileFacts& file);

  // Fills in the excuses, given that some sets load and some do not.
  Selection excuse_failures(std::vector<DecidingSet>& sets, const Target& target);

  // Whether a failure of these unregistered modules counts beside the file's registered ones.
  bool is_needed_on_demand(const DecidingSet& set, Capability gpu);

 private:
  enum class Author { unknown, own, vendor };

  struct Scene {
    Capability gpu;
    std::vector<bool> loading;  // for each of the file's sets
    bool anything_is_native = false;
    bool on_demand = false;
    bool rivals = false;
    bool has_vendor_code = false;
  };

  // Nothing where the kernels' names decide, and are not known.
  std::optional<Excuse> excuse_for(const DecidingSet& set, const Scene& scene);
  // Each of its kernels is also in a module that loads.
  bool has_twins(size_t set, const Scene& scene);
  // Most of its kernels are named after an architecture.
  bool is_named_for_a_gpu(size_t set);

  // Who wrote its kernels, as far as their names show.
  Author author_of(size_t set);
  const Reach& reach(size_t set);

  const FileFacts& file_;
  std::vector<std::optional<Author>> authors_;
  std::vector<Reach> reaches_;
  std::vector<std::optional<bool>> named_;
  std::unordered_map<std::string_view, std::vector<size_t>> holders_;  // the sets with each kernel
};

}  // namespace cuvet::judge
