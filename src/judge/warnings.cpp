#include "judge/warnings.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "rules/target.hpp"

namespace cuvet::judge {
namespace {

std::optional<Finding> compiler_warning(const Compiler& compiler, const Target& target) {
  const std::string name = format("{} {}", name_of(compiler.kind), compiler.version.str());
  const Version driver = target.driver.cuda();
  if (rules::find_architecture(target.cc()) != nullptr &&
      !rules::toolkit_targets(compiler.version, {target.cc()})) {
    return Finding{reason::kCompilerLacksGpu, Severity::warning, Basis::documented,
                   format("{} cannot target {}, so code that is made for it at run time will fail",
                          name, target.cc().sm())};
  }
  if (compiler.version <= driver || target.driver.open_ended) return std::nullopt;
  if (compiler.version.major > driver.major || driver.major < 11) {
    return Finding{
        reason::kCompilerTooNew, Severity::warning, Basis::inferred,
        format("{} is too new for a CUDA {} driver, so code that it makes at run time will fail",
               name, driver.str()),
        cuda_error::kInvalidImage};
  }
  if (compiler.kind != Compiler::Kind::nvrtc) return std::nullopt;
  return Finding{reason::kCompilerTooNew, Severity::warning, Basis::documented,
                 format("{} is newer than this CUDA {} driver: cubins that it makes will load, but "
                        "its PTX will not",
                        name, driver.str()),
                 cuda_error::kUnsupportedPtxVersion};
}

// That of the PTX, or of the PTX that the cubin was compiled from.
Arch source_arch(const fatbin::Image& image) {
  return {image.virtual_arch.value_or(image.arch.cc), image.arch.variant};
}

bool has_only_the_default(const fatbin::Module& module) {
  const auto ptx = std::ranges::find(module.images, fatbin::ImageKind::ptx, &fatbin::Image::kind);
  const rules::Toolkit* toolkit =
      ptx == module.images.end() ? nullptr : rules::first_toolkit_for_isa(ptx->version);
  return toolkit != nullptr && module.has_cubin() &&
         std::ranges::all_of(module.images, [&](const fatbin::Image& image) {
           return source_arch(image) == toolkit->default_arch;
         });
}

std::optional<Finding> default_arch_warning(const FileFacts& file, const ModulesOutcome& outcome) {
  const auto only_default = [&](const DecidingSet& set) {
    return has_only_the_default(file.first_of(file.sets[set.index]));
  };
  // A cubin that repair has made from that PTX lacks the same code paths.
  const auto takes_a_later_cubin = [&](const DecidingSet& set) {
    const auto& images = file.first_of(file.sets[set.index]).images;
    return set.load.image && images[*set.load.image].arch != source_arch(images[*set.load.image]);
  };
  const bool is_for_a_later_gpu = outcome.verdict == Verdict::jit ||
                                  (outcome.verdict == Verdict::native &&
                                   std::ranges::any_of(outcome.deciding, takes_a_later_cubin));
  if (!is_for_a_later_gpu || !std::ranges::all_of(outcome.deciding, only_default))
    return std::nullopt;
  const Arch arch = source_arch(file.first_of(file.sets[outcome.deciding[0].index]).images[0]);
  return Finding{reason::kDefaultArchOnly, Severity::warning, Basis::inferred,
                 format("it was built for nvcc's default architecture only, {}, so code paths for "
                        "newer GPUs were compiled out",
                        arch.sm())};
}

// The chosen PTX, or the PTX that the chosen cubin was compiled from.
const fatbin::Image* source_of(const fatbin::Module& module, const fatbin::Image& chosen) {
  const auto found = std::ranges::find_if(module.images, [&](const fatbin::Image& image) {
    return image.kind == fatbin::ImageKind::ptx && image.arch == source_arch(chosen);
  });
  return chosen.kind == fatbin::ImageKind::ptx ? &chosen
         : found == module.images.end()        ? nullptr
                                               : &*found;
}

std::optional<Finding> trap_warning(const FileFacts& file, const ModulesOutcome& outcome) {
  Finding finding{reason::kKernelOnlyTraps, Severity::warning, Basis::inferred};
  for (const DecidingSet& set : outcome.deciding) {
    if (!set.load.loads() || !set.load.image) continue;
    for (const size_t member : file.sets[set.index].members) {
      const fatbin::Module& module = file.modules[member];
      const fatbin::Image* source = source_of(module, module.images[*set.load.image]);
      for (size_t i = 0; source != nullptr && i < source->kernels.size(); ++i) {
        if (source->kernels[i].only_traps) finding.kernels.push_back(source->kernels[i].name);
      }
    }
  }
  if (finding.kernels.empty()) return std::nullopt;
  finding.message =
      format("in the chosen image, the whole body of {} is a trap: it loads, but a launch fails",
             counted(finding.kernels.size(), "kernel"));
  return finding;
}

}  // namespace

std::vector<Finding> warnings_for(const FileFacts& file, const Target& target,
                                  const ModulesOutcome& outcome) {
  std::vector<Finding> findings;
  for (auto finding : {file.compiler ? compiler_warning(*file.compiler, target) : std::nullopt,
                       default_arch_warning(file, outcome), trap_warning(file, outcome)}) {
    if (finding) findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace cuvet::judge
