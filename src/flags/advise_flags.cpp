#include "flags/advise_flags.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "flags/read_flags.hpp"
#include "machine/host_compiler.hpp"
#include "rules/fit.hpp"
#include "rules/target.hpp"

namespace cuvet::flags {
namespace {

// Thor changed its number with CUDA 13.
Gpu as_toolkit_sees(Gpu gpu, Version toolkit) {
  DriverInfo driver;
  driver.branch.cuda = toolkit;
  gpu.cc = Target{gpu, driver}.cc();
  return gpu;
}

// The oldest driver of the toolkit's major version is the one that shares the fewest cubins.
bool cubin_serves(Arch cubin, const Gpu& gpu, Version toolkit) {
  return rules::cubin_fit(cubin, as_toolkit_sees(gpu, toolkit).cc, {toolkit.major, 0}) ==
         rules::Fit::fits;
}

// A toolkit that is older than the GPU may still serve it: sm_86 runs on 8.9.
std::optional<Arch> closest_cubin(const Gpu& gpu, Version toolkit, FlagStyle style) {
  const auto floor = rules::runtime_floor(toolkit, false);
  if (floor && gpu.last_branch != 0 && rules::branch_number(*floor) > gpu.last_branch)
    return std::nullopt;
  std::optional<Arch> closest;
  for (const rules::Architecture& architecture : rules::architectures()) {
    const Arch arch{architecture.cc};
    if (style == FlagStyle::torch && !torch_takes(arch)) continue;
    if (rules::toolkit_targets(toolkit, arch) && cubin_serves(arch, gpu, toolkit)) closest = arch;
  }
  return closest;
}

std::string spell_flags(const std::vector<Code>& codes, FlagStyle style) {
  const Arch ptx = codes.back().arch;
  const bool paired = std::ranges::count(codes, ptx, &Code::arch) == 2;
  std::vector<std::string> words;
  for (const Code& code : codes) {
    const bool cubin = code.kind == fatbin::ImageKind::cubin;
    if (style == FlagStyle::nvcc) {
      words.push_back(
          format("-gencode arch={},code={}", code.arch.compute(), code.image().target()));
    } else if (cubin && code.arch == ptx) {
      continue;  // the entry for the PTX asks for both
    } else if (style == FlagStyle::msbuild) {
      words.push_back(format("{},{}", code.arch.compute(),
                             cubin || paired ? code.arch.sm() : code.arch.compute()));
    } else if (style == FlagStyle::torch) {
      words.push_back(code.arch.cc.str() + (cubin ? "" : "+PTX"));
    } else {
      words.push_back(code.arch.suffix() + (cubin ? "-real" : paired ? "" : "-virtual"));
    }
  }
  return join(words, style == FlagStyle::nvcc ? " " : ";");
}

void choose_images(FlagsAdvice& advice, const ToolkitChoice& toolkit) {
  std::vector<Arch> closest;
  for (const AdvisedGpu& each : advice.gpus) {
    const auto arch = closest_cubin(each.gpu, toolkit.version, advice.style);
    if (!arch) return;
    closest.push_back(*arch);
  }
  std::vector<Code>& codes = advice.images;
  for (size_t i = 0; i < closest.size(); ++i) {
    const auto serves = [&](const Code& code) {
      return cubin_serves(code.arch, advice.gpus[i].gpu, toolkit.version);
    };
    if (std::ranges::none_of(codes, serves))
      codes.push_back({fatbin::ImageKind::cubin, closest[i]});
  }
  const Arch newest = std::ranges::max(closest);
  // PyTorch has no way to ask for PTX without its cubin.
  if (advice.style == FlagStyle::torch && std::ranges::count(codes, newest, &Code::arch) == 0)
    codes.push_back({fatbin::ImageKind::cubin, newest});
  std::ranges::sort(codes);
  for (AdvisedGpu& each : advice.gpus) {
    for (const Code& code : codes) {
      if (cubin_serves(code.arch, each.gpu, toolkit.version)) each.cubin = code.arch;
    }
    const DriverBranch& first = rules::first_branch_for(as_toolkit_sees(each.gpu, toolkit.version));
    if (const auto floor = toolkit.cubin_driver(advice.is_for_windows()))
      each.min_driver = std::max(*floor, rules::first_release(first, advice.is_for_windows()));
  }
  codes.push_back({fatbin::ImageKind::ptx, newest});
  advice.flags = spell_flags(codes, advice.style);
  // Visual Studio adds the PTX of every cubin.
  for (size_t i = 0;
       advice.style == FlagStyle::msbuild && codes[i].kind == fatbin::ImageKind::cubin; ++i) {
    if (codes[i].arch != newest)
      codes.insert(codes.end() - 1, {fatbin::ImageKind::ptx, codes[i].arch});
  }
}

}  // namespace

std::optional<Version> FlagsAdvice::toolkit_to_get() const {
  if (flags.empty() || !toolkit)
    return toolkits.empty() ? std::nullopt : std::optional(toolkits.back());
  return toolkit->source == ToolkitSource::assumed ? std::optional(toolkit->version) : std::nullopt;
}

FlagsAdvice advise_flags(const std::vector<Gpu>& gpus, FlagStyle style,
                         const std::optional<ToolkitChoice>& toolkit) {
  FlagsAdvice advice;
  advice.style = style;
  advice.toolkit = toolkit;
  for (const Gpu& gpu : gpus) {
    const auto same = [&](const AdvisedGpu& each) { return each.gpu.label() == gpu.label(); };
    if (std::ranges::any_of(advice.gpus, same)) continue;
    const auto covers = [&](Version each) { return closest_cubin(gpu, each, style).has_value(); };
    advice.gpus.push_back({gpu, toolkits_where(covers), std::nullopt, std::nullopt});
  }
  std::ranges::stable_sort(advice.gpus, {}, [](const AdvisedGpu& each) { return each.gpu.cc; });
  advice.toolkits = toolkits_where([&](Version version) {
    return std::ranges::all_of(advice.gpus, [&](const AdvisedGpu& each) {
      return std::ranges::binary_search(each.toolkits, version);
    });
  });
  if (!toolkit && !advice.toolkits.empty()) advice.toolkit = ToolkitChoice{advice.toolkits.back()};
  if (toolkit && toolkit->source == ToolkitSource::nvcc)
    advice.host_compiler = machine::host_compiler_finding({toolkit->nvcc, toolkit->version});
  if (advice.toolkit && !gpus.empty()) choose_images(advice, *advice.toolkit);
  return advice;
}

std::vector<Target> with_too_old_driver(const std::vector<Target>& fleet,
                                        const FlagsAdvice& advice) {
  if (!advice.toolkit || advice.flags.empty()) return {};
  const auto floor = rules::runtime_floor(advice.toolkit->version, false);
  std::vector<Target> too_old;
  for (const Target& target : fleet) {
    if ((floor && !rules::meets(target.driver, *floor)) ||
        rules::gpu_support(target) != rules::GpuSupport::supported)
      too_old.push_back(target);
  }
  return too_old;
}

}  // namespace cuvet::flags
