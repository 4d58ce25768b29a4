#include "judge/report_gaps.hpp"

#include <algorithm>

#include "rules/tables.hpp"
#include "rules/target.hpp"

namespace cuvet::judge {
namespace {

Finding missing_fact(std::string message) {
  return {reason::kFactsMissing, Severity::error, Basis::inferred, std::move(message)};
}

// Only a cubin from a later major version than the driver's is refused.
bool rests_on_a_sample(const FileFacts& file, const Target& target, const ModulesOutcome& outcome) {
  if (target.driver.cuda().major >= rules::toolkits().back().cuda.major) return false;
  return std::ranges::any_of(outcome.deciding, [&](const DecidingSet& set) {
    const auto is_sampled = [&](size_t member) {
      return file.modules[member].images[set.load.image.value()].toolkit_sampled;
    };
    return set.load.status == LoadStatus::native &&
           std::ranges::any_of(file.sets[set.index].members, is_sampled);
  });
}

// The first reports have only the header's target. What tools are known to hide under a plain
// header is the `a` target of the same GPU, which no later GPU takes.
bool may_hide_a_target(const fatbin::Image& ptx, const Target& target) {
  const auto first_isa = rules::first_isa_for({ptx.arch.cc, Variant::specific});
  return !ptx.text_arch && ptx.arch.variant == Variant::plain && ptx.arch.cc != target.cc() &&
         first_isa && ptx.version >= *first_isa;
}

bool rests_on_a_header(const FileFacts& file, const Target& target, const ModulesOutcome& outcome) {
  if (rules::find_cuda_library(file.library_name()) != nullptr) return false;
  return std::ranges::any_of(outcome.deciding, [&](const DecidingSet& set) {
    const fatbin::Module& module = file.first_of(file.sets[set.index]);
    return set.load.status == LoadStatus::jit && set.load.image && !module.bare &&
           may_hide_a_target(module.images[*set.load.image], target);
  });
}

// A report does not tell an image from another archive, but an image's system folders give it away.
bool lies_in_an_image(const Part& file) {
  const auto folders = {"usr/", "opt/", "lib/", "lib64/", "root/", "home/", "app/"};
  const std::string_view holder = file.place.location.on_disk();
  return file.place.tree != kDisk && !holder.ends_with(".whl") && !holder.ends_with(".deb") &&
         !holder.ends_with(".conda") && !holder.ends_with(".bz2") &&
         std::ranges::any_of(folders,
                             [&](const char* top) { return file.place.path.starts_with(top); });
}

}  // namespace

std::optional<Finding> gap_in_modules(const FileFacts& file, const Target& target,
                                      const ModulesOutcome& outcome) {
  if (outcome.lacks_kernel_names) {
    return missing_fact(
        "the report has no kernel names, which show whether the modules that cannot load are "
        "needed");
  }
  if (file.from_report && runs(outcome.verdict) && rests_on_a_sample(file, target, outcome)) {
    return missing_fact(
        "the report has the toolkit of one cubin for many, and this driver refuses later ones");
  }
  if (file.from_report && runs(outcome.verdict) && rests_on_a_header(file, target, outcome)) {
    return missing_fact(
        "the report has the target in the PTX's header, but not that of its text, which may be for "
        "one GPU only");
  }
  return std::nullopt;
}

std::optional<Finding> gap_in_links(const Program& program, const Part& file) {
  const FileFacts& facts = *file.facts;
  if (!facts.from_report || !(program.links_wanted || lies_in_an_image(file)) ||
      std::ranges::none_of(facts.linkage.needed, rules::find_cuda_library)) {
    return std::nullopt;
  }
  return missing_fact("the report has no search paths, so its CUDA libraries cannot be followed");
}

}  // namespace cuvet::judge
