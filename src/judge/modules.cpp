#include "judge/modules.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "rules/fit.hpp"
#include "rules/load.hpp"
#include "rules/tables.hpp"

namespace cuvet::judge {
namespace {

bool only_lto(const fatbin::Module& module) {
  return std::ranges::all_of(
      module.images, [](const fatbin::Image& i) { return i.kind == fatbin::ImageKind::lto; });
}

bool has_fitting_lto(const fatbin::Module& module, const Target& target) {
  return std::ranges::any_of(module.images, [&](const fatbin::Image& image) {
    return image.kind == fatbin::ImageKind::lto &&
           rules::ptx_fit(image.arch, target.cc()) == rules::Fit::fits;
  });
}

// When a device-linked cubin does not fit, the driver links the inputs anew, from their cubins or
// their PTX. It leaves out those with neither, whose kernels are then not found; but one that fails
// to compile fails the link. True if this happens here; `loads` then says what becomes of each.
bool falls_back_on_link_inputs(const FileFacts& file, const Target& target,
                               std::vector<Load>& loads) {
  std::vector<size_t> misfits;
  std::vector<size_t> inputs;
  for (size_t i = 0; i < file.sets.size(); ++i) {
    const fatbin::Module& module = file.first_of(file.sets[i]);
    if (module.role == fatbin::Role::link_input) inputs.push_back(i);
    if (module.role == fatbin::Role::device_link && module.counts() &&
        loads[i].error == cuda_error::kNoBinaryForGpu) {
      misfits.push_back(i);
    }
  }
  const auto counts = [&](size_t i) { return file.first_of(file.sets[i]).counts(); };
  if (misfits.empty() || std::ranges::none_of(inputs, counts)) return false;
  const auto broken =
      std::ranges::find_if(inputs, [&](size_t i) { return loads[i].image && loads[i].error != 0; });
  for (const size_t i : inputs) {
    if (broken != inputs.end()) {
      loads[i] = {LoadStatus::fails, loads[i].image, loads[*broken].error, loads[*broken].reason};
    }
    if (loads[i].error != cuda_error::kNoBinaryForGpu) continue;
    loads[i].error = cuda_error::kNotFound;
    if (loads[i].reason == reason::kNoImage) loads[i].reason = reason::kLinkInputWithoutPtx;
    if (has_fitting_lto(file.first_of(file.sets[i]), target)) {
      loads[i] = {LoadStatus::unknown, std::nullopt, 0, reason::kNeedsDeviceLink};
    }
  }
  const bool any_loads =
      std::ranges::any_of(inputs, [&](size_t i) { return counts(i) && loads[i].loads(); });
  for (const size_t i : misfits) {
    loads[i] = any_loads ? Load{LoadStatus::jit, std::nullopt, 0, reason::kJit}
                         : loads[*std::ranges::find_if(inputs, counts)];
    loads[i].image.reset();
  }
  return true;
}

void choose_deciding_sets(const FileFacts& file, const Target& target, Selector& selector,
                          ModulesOutcome& out) {
  const bool object = file.kind == object::HostKind::object;
  const bool fallback = falls_back_on_link_inputs(file, target, out.loads);
  std::vector<DecidingSet> on_demand;
  for (size_t i = 0; i < file.sets.size(); ++i) {
    const fatbin::Module& module = file.first_of(file.sets[i]);
    Load& load = out.loads[i];
    if (object && load.reason == reason::kNoImage && has_fitting_lto(module, target)) {
      load = {LoadStatus::unknown, std::nullopt, 0, reason::kNeedsDeviceLink};
    }
    if (module.role == fatbin::Role::on_demand) {
      if (module.counts()) out.on_demand += file.sets[i].members.size();
      if (module.counts() && !only_lto(module)) on_demand.push_back({i, load});
      continue;
    }
    const bool replaced = module.role == fatbin::Role::device_link && fallback && !load.image;
    const bool used = module.role != fatbin::Role::link_input || object || fallback;
    // The driver compiles an input even if it holds only device functions.
    const bool matters =
        module.counts() || (fallback && module.role == fatbin::Role::link_input && load.image);
    if (matters && used && !replaced) out.deciding.push_back({i, load});
  }
  if (!out.deciding.empty())
    std::erase_if(on_demand, [&](const DecidingSet& set) {
      return !selector.is_needed_on_demand(set, target.cc());
    });
  std::ranges::copy(on_demand, std::back_inserter(out.deciding));
}

void count_modules(const FileFacts& file, ModulesOutcome& out) {
  uint64_t largest = 0;
  for (const DecidingSet& set : out.deciding) {
    const auto& members = file.sets[set.index].members;
    ModuleCounts& counts = out.counts;
    (set.load.status == LoadStatus::native  ? counts.native
     : set.load.status == LoadStatus::jit   ? counts.jit
     : set.excuse != Excuse::none           ? counts.for_other_gpus
     : set.load.status == LoadStatus::fails ? counts.failing
                                            : counts.unknown) += members.size();
    if (set.load.status != LoadStatus::jit || !set.load.image) continue;
    // A library such as cuFFT has a module for each size, and loads the one that it is asked for.
    const bool one_at_a_time =
        file.first_of(file.sets[set.index]).role == fatbin::Role::on_demand &&
        rules::picks_by_architecture(file.library_name());
    for (const size_t member : members) {
      const uint64_t bytes =
          std::min(file.modules[member].images[*set.load.image].expanded_bytes, kMaxImageBytes);
      if (one_at_a_time)
        largest = std::max(largest, bytes);
      else
        counts.jit_bytes += bytes;
    }
  }
  out.counts.jit_bytes += largest;
}

// The load of the largest set with this status.
Load commonest(const FileFacts& file, const ModulesOutcome& out, LoadStatus status) {
  return std::ranges::max(out.deciding, {},
                          [&](const DecidingSet& set) {
                            const bool blamed = set.load.status == status &&
                                                (set.load.loads() || set.excuse == Excuse::none);
                            return blamed ? file.sets[set.index].members.size() : 0;
                          })
      .load;
}

}  // namespace

ModulesOutcome ModuleJudge::on(const Target& target, bool strict) {
  const FileFacts& file = file_;
  ModulesOutcome out;
  for (const ModuleSet& set : file.sets)
    out.loads.push_back(rules::predict_load(file.first_of(set), target));
  choose_deciding_sets(file, target, selector_, out);
  if (out.deciding.empty()) return out;

  const auto loading =
      std::ranges::count_if(out.deciding, [](const auto& set) { return set.load.loads(); });
  Selection selection;
  if (loading > 0 && loading < std::ssize(out.deciding)) {
    selection = selector_.excuse_failures(out.deciding, target);
  }
  for (DecidingSet& set : out.deciding) {
    if (strict || set.load.loads()) set.excuse = Excuse::none;
  }
  out.alternatives = selection.alternatives;
  count_modules(file, out);

  const ModuleCounts& counts = out.counts;
  LoadStatus status = LoadStatus::native;
  out.verdict = Verdict::native;
  if (counts.failing > 0) {
    status = LoadStatus::fails;
    const bool nothing_works = loading == 0 ? counts.unknown == 0 : selection.hopeless;
    out.verdict = nothing_works ? Verdict::fails : Verdict::partial;
  } else if (counts.unknown > 0) {
    status = LoadStatus::unknown;
    out.verdict = Verdict::unknown;
  } else if (counts.jit > 0 && !(selection.alternatives && counts.native > 0)) {
    status = LoadStatus::jit;
    out.verdict = Verdict::jit;
  }
  out.cause = commonest(file, out, status);
  if (selection.needs_names && !strict && counts.failing > 0) {
    out.verdict = Verdict::unknown;
    out.lacks_kernel_names = true;
  }
  return out;
}

}  // namespace cuvet::judge
