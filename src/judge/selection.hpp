// Many libraries hold modules for several GPUs and launch only those that suit the one at hand.
// Taking every module that cannot load for a failure condemns most of NVIDIA's own libraries;
// passing a file because something loads lets cuDNN through on a GPU that it dropped.
// docs/verdicts.md gives the rule.
#pragma once

#include <vector>

#include "model/result.hpp"

namespace cuvet::judge {

enum class Excuse {
  none,
  known_library,
  rival_modules,
  same_kernels,
  named_for_a_gpu,
  narrow_target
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
};

// Fills in the excuses, given that some sets load and some do not.
Selection excuse_failures(const FileInventory& file, std::vector<DecidingSet>& sets,
                          const Target& target);

}  // namespace cuvet::judge
