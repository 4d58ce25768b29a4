#include "remedy/build_remedies.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "flags/toolkit_choice.hpp"
#include "judge/repairable.hpp"
#include "model/library_name.hpp"
#include "remedy/toolkit_install.hpp"
#include "rules/packages.hpp"
#include "rules/target.hpp"

namespace cuvet::remedy {
namespace {

// A package that is named for its CUDA major has a sibling for CUDA 12, which serves GPUs and
// drivers that 13 does not, and GPUs that 11 does not know.
std::optional<Remedy> sibling_package(const Package* package,
                                      const std::vector<Version>& toolkits) {
  const auto serves = [&](int major) {
    return std::ranges::count(toolkits, major, &Version::major) > 0;
  };
  if (package == nullptr || package->conda || package->is_required || !serves(12))
    return std::nullopt;
  for (const int major : {13, 11}) {
    for (const char* lead : {"-cu", "-cuda", "-cuda-"}) {
      const std::string tag = format("{}{}", lead, major);
      const size_t at = package->name.find(tag);
      const std::string rest = at == std::string::npos ? "" : package->name.substr(at + tag.size());
      if (at == std::string::npos || serves(major) || (!rest.empty() && is_digit(rest[0])))
        continue;
      const std::string sibling = format("{}{}12{}", package->name.substr(0, at), lead, rest);
      Remedy remedy{Advice::install_sibling, {action::Install{{sibling}}}, {sibling}};
      if (!package->root.empty())
        remedy.actions.insert(remedy.actions.begin(), action::Uninstall{{package->name}});
      return remedy;
    }
  }
  return std::nullopt;
}

// NVIDIA's libraries have no source, so for them only another release helps.
std::vector<Remedy> another_build(const FileResult& result, const Target& target, Remedy rebuild) {
  const std::vector<Version> toolkits = flags::toolkits_for(target);
  if (toolkits.empty()) return {};
  const Package* owner = result.file->owner;
  if (auto sibling = sibling_package(owner, toolkits)) return {std::move(*sibling)};
  const bool is_closed =
      result.file->role.is_vendors || (owner != nullptr && rules::is_closed_source(owner->name));
  if (rebuild.advice != Advice::build_without_zstd &&
      rebuild.advice != Advice::build_without_concat)
    rebuild.toolkit = toolkit_to_install(toolkits, target.driver.cuda());
  if (!is_closed) return {std::move(rebuild)};
  // A library's number and its package's ending both belong to one CUDA major.
  const std::string name = result.file->role.is_vendors
                               ? split_library_name(result.facts().library_name()).stem
                               : owner->name.substr(0, owner->name.find("-cu1"));
  return {{Advice::find_release_for_gpu,
           {action::Install{}},
           {name, target.cc().sm(), flags::toolkit_span(toolkits)}}};
}

// Only an NVRTC that is no newer than the driver makes PTX which that driver compiles.
std::vector<Remedy> pin_nvrtc(const Package* owner, const Target& target) {
  const Version cuda = target.driver.cuda();
  if (owner == nullptr || owner->version.empty())
    return {{Advice::install_earlier_compiler, {action::Install{}}, {"NVRTC", cuda.str()}}};
  const action::Install install =
      owner->conda
          ? action::Install{{"-c", "conda-forge",
                             format("{}<={}", cuda.major < 12 ? "cudatoolkit" : "cuda-version",
                                    cuda.str())},
                            Installer::conda}
          : action::Install{{format("{}<{}.{}", owner->name, cuda.major, cuda.minor + 1)}};
  return {{Advice::install_pinned, {install}, {"NVRTC"}}};
}

std::vector<Remedy> rebuild_for_gpu(const FileResult& result, const Target& target) {
  Remedy rebuild{Advice::build_for_gpu,
                 {cubin_flag(target.cc())},
                 {target.cc().sm(), flags::toolkit_span(flags::toolkits_for(target))}};
  const rules::Architecture* known = rules::find_architecture(target.cc());
  if (known != nullptr && known->last_toolkit) {
    rebuild.advice = Advice::build_for_dropped_gpu;
    rebuild.names.push_back(std::to_string(known->last_toolkit->major + 1));
  }
  return another_build(result, target, std::move(rebuild));
}

Remedy build_for_cpu(const Part& file, const Target& target) {
  const std::string cpu(cpu_label(target.gpu.cpu.value()));
  const bool arm = target.gpu.cpu == object::Machine::aarch64;
  if (file.tree->is_image()) {
    const action::Configure flag{arm ? "--platform linux/arm64" : "--platform linux/amd64"};
    return {Advice::pull_image_for_cpu, {action::Install{}, flag}, {cpu}};
  }
  const rules::Architecture* known = rules::find_architecture(target.cc());
  const bool is_jetson = known != nullptr && known->tegra;
  if (!file.python_root)
    return {is_jetson ? Advice::build_for_jetpack : Advice::build_for_cpu,
            {action::Rebuild{}},
            {cpu, arm ? "aarch64" : "amd64"}};
  const char* tag =
      file.facts->is_windows() ? (arm ? "win_arm64" : "win_amd64") : (arm ? "aarch64" : "x86_64");
  return {is_jetson ? Advice::install_wheel_for_jetpack : Advice::install_wheel_for_cpu,
          {action::Install{}},
          {cpu, tag}};
}

// A path that starts with a dash would be read as a flag.
std::string as_argument(const std::string& path) {
  return path.starts_with('-') ? "./" + path : path;
}

std::vector<Remedy> own_commands(Reason reason, const FileResult& result, const Target& target) {
  const FileFacts& file = result.facts();
  const std::string& on_disk = result.file->place.location.on_disk();
  const bool jit = reason == reason::kJit && result.verdict == Verdict::jit;
  if (file.is_windows() || file.from_catalog || target.jit.force) return {};
  std::vector<Remedy> remedies;
  const bool linked =
      std::ranges::count(file.modules, fatbin::Role::link_input, &fatbin::Module::role) > 0;
  if (jit && !linked && file.kind != object::HostKind::object) {
    remedies.push_back({target.local ? Advice::warm_here : Advice::warm_there,
                        {action::Run{{"cuvet", "warm", as_argument(on_disk)}}}});
  }
  if ((jit || reason == result.reason) && judge::can_repair(result, target)) {
    remedies.push_back({jit ? Advice::repair_to_cubins : Advice::repair,
                        {repair_command(on_disk, {target.cc().sm()}, target.driver)}});
  }
  return remedies;
}

std::vector<Remedy> compiler_remedies(const Finding& finding, const Part& file,
                                      const Target& target) {
  const Compiler& compiler = file.facts->compiler.value();
  const char* name = name_of(compiler.kind);
  const auto variable = file.owner == nullptr || compiler.kind != Compiler::Kind::ptxas
                            ? std::nullopt
                            : rules::trait_of(*file.owner, rules::Trait::ptxas_variable);
  if (variable) {
    const std::vector<Version> toolkits = flags::toolkits_for(target);
    const auto toolkit = toolkit_to_install(toolkits, target.driver.cuda());
    if (!toolkit) return {};
    return {{.advice = Advice::name_another_ptxas,
             .actions = {action::SetVariable{std::string(*variable), "/usr/local/cuda/bin/ptxas"}},
             .names = {file.owner->name, flags::toolkit_span(toolkits)},
             .toolkit = toolkit}};
  }
  if (finding.reason == reason::kCompilerLacksGpu)
    return {
        {Advice::install_compiler, {action::Install{}}, {name, rules::toolkit_range(target.cc())}}};
  if (finding.error != cuda_error::kInvalidImage) return {};
  return {
      {Advice::install_earlier_compiler, {action::Install{}}, {name, target.driver.cuda().str()}}};
}

std::vector<Remedy> remedies_by_reason(const Finding& finding, const FileResult& result,
                                       const Target& target) {
  const Reason reason = finding.reason;
  const auto is = [&](std::initializer_list<Reason> reasons) {
    return std::ranges::count(reasons, reason) > 0;
  };
  using namespace reason;
  if (reason == kJitDisabled) return {allow_jit()};
  if (reason == kJitForced || (reason == kJit && target.jit.force)) return {use_cubins()};
  if (reason == kCompilerTooNew && finding.error == cuda_error::kUnsupportedPtxVersion &&
      finding.severity == Severity::error)
    return pin_nvrtc(finding.other, target);
  if (result.facts().compiler && is({kCompilerLacksGpu, kCompilerTooNew}))
    return compiler_remedies(finding, *result.file, target);
  if (is({kNoImage, kPtxTooNew, kPtxInvalid, kLinkInputWithoutPtx, kKernelOnlyTraps,
          kCompilerLacksGpu}) ||
      (reason == kJit && result.verdict == Verdict::jit))
    return rebuild_for_gpu(result, target);
  if (reason == kCompressionTooNew)
    return another_build(result, target,
                         {Advice::build_without_zstd, {action::Rebuild{"--compress-mode=none"}}});
  if (reason == kConcatTooNew)
    return another_build(result, target, {Advice::build_without_concat, {action::Rebuild{}}});
  if (reason == kWrongCpu && target.gpu.cpu) return {build_for_cpu(*result.file, target)};
  if (is({kRuntimeTooNew, kSymbolTooNew, kCompilerTooNew, kCubinTooNew})) {
    const Version cuda = target.driver.cuda();
    const bool any_minor = cuda.major >= 11 && reason != kSymbolTooNew;
    return another_build(result, target,
                         {Advice::build_for_cuda,
                          {action::Rebuild{}},
                          {any_minor ? format("{}.x", cuda.major) : cuda.str()}});
  }
  if (reason == kDamaged) return {{Advice::install_again, {action::Install{}}}};
  if (reason == kFactsMissing) {
    const std::string path = as_argument(result.file->place.location.on_disk());
    return {{Advice::save_facts_again,
             {action::Run{{"cuvet", "inspect", path, "--save", "facts.cuvet"}}}}};
  }
  if (reason == kNeedsDeviceLink) return {{Advice::check_linked_program, {action::Run{}}}};
  if (is({kUnsupportedFormat, kLimitReached})) return {{Advice::check_unpacked, {action::Run{}}}};
  return {};
}

}  // namespace

action::Rebuild cubin_flag(Capability cc) {
  return {format("-gencode arch=compute_{0},code=sm_{0}", cc.number())};
}

action::Run repair_command(const std::string& path, const std::vector<std::string>& gpus,
                           const DriverInfo& driver) {
  std::vector<std::string> words{"cuvet", "repair", as_argument(path)};
  for (const std::string& gpu : gpus) words.insert(words.end(), {"--gpu", gpu});
  if (!driver.assumed)
    words.insert(words.end(), {"--driver", driver.number ? driver.text : driver.cuda().str()});
  words.insert(words.end(), {"-o", "repaired/"});
  return {std::move(words)};
}

std::vector<Remedy> build_remedies(const FileResult& file, const Finding& finding,
                                   const Target& target) {
  std::vector<Remedy> remedies = remedies_by_reason(finding, file, target);
  std::ranges::move(own_commands(finding.reason, file, target), std::back_inserter(remedies));
  return remedies;
}

}  // namespace cuvet::remedy
