#include "judge/selection.hpp"

#include <algorithm>
#include <bitset>
#include <set>
#include <unordered_set>

#include "base/text.hpp"
#include "rules/fit.hpp"
#include "rules/target.hpp"

namespace cuvet::judge {
namespace {

// One bit for each row of the architecture table.
using GpuBits = std::bitset<128>;

struct Reach {
  GpuBits gpus;          // on which some image fits
  size_t reached = 0;    // how many major versions those span
  size_t built_for = 0;  // how many major versions its images name
  Capability newest;
  bool narrow = true;  // every image is an `a` or `f` target
};

Reach reach_of(const fatbin::Module& module) {
  Reach reach;
  std::set<int> built_for;
  std::set<int> reached;
  const auto& all = rules::architectures();
  for (const fatbin::Image& image : module.images) {
    if (image.kind != fatbin::ImageKind::cubin && image.kind != fatbin::ImageKind::ptx) continue;
    built_for.insert(image.arch.cc.major);
    reach.newest = std::max(reach.newest, image.arch.cc);
    reach.narrow &= image.arch.variant != Variant::plain;
    for (size_t i = 0; i < all.size(); ++i) {
      const rules::Fit fit = image.kind == fatbin::ImageKind::cubin
                                 ? rules::cubin_fit(image.arch, all[i].cc, {})
                                 : rules::ptx_fit(image.arch, all[i].cc);
      if (fit != rules::Fit::fits) continue;
      reach.gpus.set(i);
      reached.insert(all[i].cc.major);
    }
  }
  reach.built_for = built_for.size();
  reach.reached = reached.size();
  reach.narrow &= !built_for.empty();
  return reach;
}

// "volta_sgemm", "sm80_xmma_gemm", "cutlass_75_tensorop", "...Sm90..."
bool names_an_architecture(std::string_view kernel) {
  const std::string name = lower(kernel);
  for (const std::string_view prefix : {"sm", "sm_", "cutlass_"}) {
    for (size_t at = name.find(prefix); at != std::string::npos; at = name.find(prefix, at + 1)) {
      const std::string_view rest = std::string_view(name).substr(at + prefix.size());
      const bool starts_word = at == 0 || !is_letter(name[at - 1]) || kernel[at] == 'S';
      for (const size_t digits : {2U, 3U}) {
        const auto number = parse_unsigned(rest.substr(0, digits));
        if (starts_word && number >= 30U &&
            rules::find_architecture(Capability::from_number(static_cast<int>(*number))) !=
                nullptr) {
          return true;
        }
      }
    }
  }
  const auto words = {"kepler", "maxwell", "pascal", "volta",
                      "turing", "ampere",  "hopper", "blackwell"};
  return std::ranges::any_of(words, [&](const char* word) { return contains(name, word); });
}

class Selector {
 public:
  Selector(const FileInventory& file, std::vector<DecidingSet>& sets, const Target& target)
      : file_(file), sets_(sets), target_(target) {
    for (const DecidingSet& set : sets) reaches_.push_back(reach_of(file.first_of(members(set))));
  }

  Selection run() {
    const bool on_demand = file_.first_of(members(sets_[0])).role == fatbin::Role::on_demand;
    const rules::CudaLibrary* known = rules::find_cuda_library(file_.library_name());
    if (known != nullptr && known->picks_by_architecture) {
      if (!on_demand && !core_loads()) return {.hopeless = true};
      for (DecidingSet& set : sets_) set.excuse = Excuse::known_library;
      return {.alternatives = on_demand};
    }
    const bool rivals = has_rivals(on_demand);
    size_t loading = 0;
    size_t failing = 0;
    for (size_t i = 0; i < sets_.size(); ++i) {
      DecidingSet& set = sets_[i];
      if (set.load.status == LoadStatus::fails) set.excuse = excuse_for(i, rivals, on_demand);
      if (set.excuse != Excuse::none) continue;
      (set.load.loads() ? loading : failing) += members(set).members.size();
    }
    return {.hopeless = loading * 20 < failing, .alternatives = on_demand && rivals};
  }

 private:
  const ModuleSet& members(const DecidingSet& set) const { return file_.sets[set.index]; }

  // The core is the modules built for the most generations. Most of them must load.
  bool core_loads() const {
    const size_t widest = std::ranges::max(reaches_, {}, &Reach::built_for).built_for;
    size_t loading = 0;
    size_t all = 0;
    for (size_t i = 0; i < sets_.size(); ++i) {
      if (reaches_[i].built_for != widest) continue;
      all += members(sets_[i]).members.size();
      if (sets_[i].load.loads()) loading += members(sets_[i]).members.size();
    }
    return widest == 1 || 2 * loading >= all;
  }

  // True where general code loads, and none of the GPUs that it serves could load all the other
  // modules meant for them. Such a file works nowhere unless its host code chooses.
  bool has_rivals(bool on_demand) const {
    GpuBits served;
    for (size_t i = 0; i < sets_.size(); ++i) {
      if (on_demand || (sets_[i].load.loads() && reaches_[i].reached > 1))
        served |= reaches_[i].gpus;
    }
    GpuBits load_all = served;
    for (const Reach& reach : reaches_) {
      if ((reach.gpus & served).any()) load_all &= reach.gpus;
    }
    return served.any() && load_all.none();
  }

  // General code that was built before this GPU, or without it, is no specialist for another one.
  bool left_behind(const Reach& reach) const {
    const bool built_for_this_gpu = std::ranges::any_of(
        sets_, [](const DecidingSet& set) { return set.load.status == LoadStatus::native; });
    return (reach.built_for >= 2 && !built_for_this_gpu) ||
           (reach.built_for >= 3 && reach.newest < target_.cc());
  }

  Excuse excuse_for(size_t i, bool rivals, bool on_demand) {
    if (on_demand && rivals) return Excuse::rival_modules;
    // Any other error means that the module does have an image meant for this GPU.
    const Reason why = sets_[i].load.reason;
    if (why != reason::kNoImage && why != reason::kLinkInputWithoutPtx) return Excuse::none;
    if (reaches_[i].narrow) return Excuse::narrow_target;
    if (rivals && !left_behind(reaches_[i])) return Excuse::rival_modules;
    size_t kernels = 0;
    size_t twins = 0;
    size_t named = 0;
    for (const size_t member : members(sets_[i]).members) {
      const auto& known = file_.modules[member].known_kernels();
      if (known.empty()) return Excuse::none;
      for (const fatbin::Kernel& kernel : known) {
        ++kernels;
        twins += loading_kernels().count(kernel.name);
        if (names_an_architecture(kernel.name)) ++named;
      }
    }
    if (twins == kernels) return Excuse::same_kernels;
    return 2 * named > kernels && !left_behind(reaches_[i]) ? Excuse::named_for_a_gpu
                                                            : Excuse::none;
  }

  const std::unordered_set<std::string_view>& loading_kernels() {
    if (!loading_kernels_.empty()) return loading_kernels_;
    for (const DecidingSet& set : sets_) {
      if (!set.load.loads()) continue;
      for (const size_t member : members(set).members) {
        for (const fatbin::Kernel& kernel : file_.modules[member].known_kernels())
          loading_kernels_.insert(kernel.name);
      }
    }
    return loading_kernels_;
  }

  const FileInventory& file_;
  std::vector<DecidingSet>& sets_;
  const Target& target_;
  std::vector<Reach> reaches_;
  std::unordered_set<std::string_view> loading_kernels_;
};

}  // namespace

std::string_view describe(Excuse excuse) {
  return std::array{"",
                    "this library is known to pick its modules by architecture",
                    "no GPU could load all of its modules, so host code must choose among them",
                    "modules that load hold kernels of the same names",
                    "their kernels are named after other architectures",
                    "they are built for one GPU or family only, which host code has to check"}
      [static_cast<size_t>(excuse)];
}

Selection excuse_failures(const FileInventory& file, std::vector<DecidingSet>& sets,
                          const Target& target) {
  return Selector(file, sets, target).run();
}

}  // namespace cuvet::judge
