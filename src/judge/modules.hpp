#pragma once

#include "judge/selection.hpp"

namespace cuvet::judge {

// What becomes of a file's device code on one target. Host requirements are judged elsewhere.
struct ModulesOutcome {
  Verdict verdict = Verdict::no_device_code;
  Load cause{.reason = reason::kNoDeviceCode};  // of the verdict
  std::vector<Load> loads;                      // one for each of the file's sets
  std::vector<DecidingSet> deciding;
  ModuleCounts counts;
  size_t on_demand = 0;  // modules that host code loads by itself
  bool alternatives = false;
};

// With `strict`, no module is excused for being meant for another GPU.
ModulesOutcome judge_modules(const FileInventory& file, const Target& target, bool strict);

// Reads the payloads that judging and explaining will need: whether failing modules hold kernels,
// the names of those, and the PTX that would be compiled.
void gather_evidence(FileInventory& file, Bytes bytes, const std::vector<Target>& targets,
                     bool strict);

}  // namespace cuvet::judge
