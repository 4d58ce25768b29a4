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
  bool lacks_kernel_names = false;  // they could excuse what fails, so the verdict is unknown
};

// Judges one file's modules for any number of targets.
class ModuleJudge {
 public:
  explicit ModuleJudge(const FileFacts& file) : file_(file), selector_(file) {}

  // With `strict`, no module is excused for being meant for another GPU.
  ModulesOutcome on(const Target& target, bool strict);

 private:
  const FileFacts& file_;
  Selector selector_;
};

inline ModulesOutcome judge_modules(const FileFacts& file, const Target& target, bool strict) {
  return ModuleJudge(file).on(target, strict);
}

}  // namespace cuvet::judge
