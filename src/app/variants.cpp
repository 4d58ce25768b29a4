#include "app/variants.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "project/variant.hpp"
#include "resolve/resolve.hpp"
#include "rules/target.hpp"

namespace cuvet::app {
namespace {

using project::NvidiaProperties;

// Installers detect nothing before these.
constexpr Version kFirstVariantCuda{11, 0};
constexpr Capability kFirstVariantGpu{5, 0};

// Each with its newest driver. Wheels for Jetson are a matter of their own.
std::vector<TargetResult> judge_every_gpu(const Program& program,
                                          const judge::JudgeOptions& options) {
  std::vector<TargetResult> results;
  for (const Target& target : rules::every_architecture(std::nullopt)) {
    if (target.cc() >= kFirstVariantGpu && !rules::find_architecture(target.cc())->tegra)
      results.push_back(judge::judge_program(program, target, options));
  }
  return results;
}

bool runs_from_cubins(const TargetResult& result) {
  ModuleCounts counts;
  for (const FileResult& file : result.files) counts += file.counts;
  return counts.native > 0 && counts.native >= counts.jit;
}

// Within each major, a value admits one GPU and all after it.
NvidiaProperties true_properties(const std::vector<TargetResult>& results) {
  NvidiaProperties properties{.least_cuda = kFirstVariantCuda};
  for (const TargetResult& result : results) {
    const Capability cc = result.target.cc();
    const auto fails_in_its_range = [&](const TargetResult& other) {
      return other.target.cc().major == cc.major && other.target.cc() >= cc && !runs(other.verdict);
    };
    if (std::ranges::any_of(results, fails_in_its_range)) continue;
    const bool is_virtual = cc.minor == 0 && !runs_from_cubins(result);
    if (!properties.admits(cc))
      properties.architectures.push_back(
          format("{}_{}", cc.number(), is_virtual ? "virtual" : "real"));
    // A driver that is too old for the GPU itself needs no ruling out.
    const DriverBranch* floor =
        result.min_driver ? rules::branch_of(rules::branch_number(*result.min_driver)) : nullptr;
    if (floor != nullptr && floor->number > rules::first_branch_for(result.target.gpu).number)
      properties.least_cuda = std::max(properties.least_cuda.value(), floor->cuda);
  }
  return properties;
}

// Returns a line for each GPU that is admitted, and on whose oldest admitted driver it fails.
std::vector<std::string> false_claims(const NvidiaProperties& declared, const Program& program,
                                      const std::vector<TargetResult>& results,
                                      const judge::JudgeOptions& options) {
  std::vector<std::string> lines;
  for (const TargetResult& newest : results) {
    const Gpu& gpu = newest.target.gpu;
    // A variant that names no architecture says nothing of GPUs.
    if (declared.architectures.empty() ? !runs(newest.verdict) : !declared.admits(gpu.cc)) continue;
    const DriverBranch* least =
        declared.least_cuda ? rules::first_branch_for_cuda(*declared.least_cuda) : nullptr;
    const DriverBranch& own = rules::first_branch_for(gpu);
    const Target oldest =
        least == nullptr ? newest.target
                         : Target{gpu, DriverInfo::of(least->number > own.number ? *least : own)};
    if (rules::gpu_support(oldest) != rules::GpuSupport::supported ||
        (least != nullptr && declared.below_cuda && oldest.driver.cuda() >= *declared.below_cuda))
      continue;
    const TargetResult result = judge::judge_program(program, oldest, options);
    if (result.verdict >= Verdict::partial)
      lines.push_back(
          format("{}: {}", oldest.label(), rules::summary_of(result.files.front().reason)));
  }
  return lines;
}

const std::string* variant_json_in(const Program& program) {
  for (const Tree& tree : program.trees) {
    for (const auto& [path, node] : tree.nodes) {
      const auto* text = std::get_if<PlainText>(&node.text);
      if (text != nullptr && path.ends_with(".dist-info/variant.json") &&
          std::ranges::count(path, '/') == 1)
        return &text->text;
    }
  }
  return nullptr;
}

}  // namespace

void check_variants(CheckResult& check, const std::vector<std::string>& wheels,
                    const judge::JudgeOptions& options) {
  for (const std::string& path : wheels) {
    if (!path.ends_with(".whl"))
      throw UsageError(format("--variant is for wheels, and {} is none", path));
    const auto program = wheels.size() == 1 ? check.program : resolve::read_program({path}, {}, {});
    const std::vector<TargetResult> results = judge_every_gpu(*program, options);
    const NvidiaProperties own = true_properties(results);
    const bool has_cuda = std::ranges::any_of(
        program->parts, [](const Part& part) { return uses_cuda(*part.facts); });
    check.variants.push_back(
        {path, has_cuda && !own.architectures.empty() ? own.lines() : std::vector<std::string>()});
    const std::string* text = variant_json_in(*program);
    if (text == nullptr) continue;
    Finding finding{reason::kVariantOverclaims, Severity::error, Basis::documented,
                    "its variant.json admits machines on which it does not run"};
    try {
      finding.evidence =
          false_claims(project::read_variant_json(*text), *program, results, options);
    } catch (const MalformedInput& error) {
      throw UsageError(format("cannot read the variant.json in {}: {}", path, error.what()));
    }
    if (!finding.evidence.empty()) check.path_errors.emplace_back(path, std::move(finding));
  }
}

}  // namespace cuvet::app
