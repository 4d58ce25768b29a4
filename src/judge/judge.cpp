#include "judge/judge.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "base/format.hpp"
#include "base/text.hpp"
#include "judge/container.hpp"
#include "judge/counting.hpp"
#include "judge/cudnn.hpp"
#include "judge/driver_copies.hpp"
#include "judge/host_cpu.hpp"
#include "judge/host_needs.hpp"
#include "judge/ignored.hpp"
#include "judge/library_findings.hpp"
#include "judge/module_findings.hpp"
#include "judge/package_findings.hpp"
#include "judge/report_gaps.hpp"
#include "judge/summary.hpp"
#include "judge/vendor_needs.hpp"
#include "judge/warnings.hpp"
#include "rules/target.hpp"

namespace cuvet::judge {
namespace {

std::optional<Finding> gpu_finding(const Target& target) {
  const rules::GpuSupport support = rules::gpu_support(target);
  if (support == rules::GpuSupport::supported) return std::nullopt;
  const bool dropped = support == rules::GpuSupport::dropped;
  return Finding{
      dropped ? reason::kGpuDropped : reason::kGpuTooNew, Severity::error, Basis::documented,
      dropped
          ? format("the driver dropped this GPU; the last branch to support it is {}",
                   rules::last_branch_for(target.gpu).number)
          : format("this GPU needs driver {} or later", rules::first_branch_for(target.gpu).number),
      cuda_error::kNoDevice};
}

// A GPU that is newer than NVRTC can still be served with PTX; an older one cannot.
std::optional<Finding> dropped_by_nvrtc(const FileFacts& file, const Target& target) {
  const auto major = nvrtc_major_of(file);
  const rules::Architecture* known = major ? rules::find_architecture(target.cc()) : nullptr;
  if (known == nullptr || !known->last_toolkit || known->last_toolkit->major >= *major)
    return std::nullopt;
  return Finding{reason::kCompilerLacksGpu, Severity::error, Basis::documented,
                 format("it makes code at run time with NVRTC {}, which cannot target {}", *major,
                        target.cc().sm())};
}

// Even the newest driver for this GPU finds no image, or one whose text is for another GPU.
bool lacks_code_for(ModuleJudge& modules, const Target& target, bool strict) {
  const ModulesOutcome best =
      modules.on(target.with(DriverInfo::of(rules::last_branch_for(target.gpu))), strict);
  return best.verdict >= Verdict::partial && (best.cause.reason == reason::kNoImage ||
                                              best.cause.reason == reason::kLinkInputWithoutPtx ||
                                              best.cause.reason == reason::kPtxInvalid);
}

// The oldest driver that supports the GPU and on which the file runs.
std::optional<DriverFloor> minimum_driver(const FileFacts& file, ModuleJudge& modules,
                                          const Target& target, const std::vector<HostNeed>& needs,
                                          bool strict) {
  const bool windows = uses_windows_numbers(file, target.driver);
  const DriverBranch* last = &rules::last_branch_for(target.gpu);
  for (const DriverBranch* branch = &rules::first_branch_for(target.gpu); branch <= last;
       ++branch) {
    const Target candidate = target.with(DriverInfo::of(*branch));
    const auto met = [&](const HostNeed& need) { return need.met_by(candidate.driver); };
    if (!std::ranges::all_of(needs, met) || !runs(modules.on(candidate, strict).verdict)) continue;
    DriverFloor floor = rules::first_release(*branch, windows);
    for (const HostNeed& need : needs) floor = std::max(floor, need.floor.value_or(floor));
    return floor;
  }
  return std::nullopt;
}

void judge_host(FileResult& result, const FileFacts& file, const Target& target,
                const std::vector<HostNeed>& needs) {
  for (const HostNeed& need : needs) {
    if (need.met_by(target.driver)) continue;
    if (!need.floor && target.driver.open_ended) {
      result.add_failure({reason::kBeyondTables, Severity::error, Basis::inferred,
                          format("it {}, which is newer than cuvet's tables", need.what)},
                         Verdict::unknown);
      continue;
    }
    result.add_failure(
        {need.reason, Severity::error, need.basis,
         format("it {}, which needs {}", need.what,
                need.floor ? format("driver {} or later", need.floor->text) : "a newer driver"),
         need.error},
        Verdict::fails);
  }
  if (!uses_cuda(file)) return;
  if (auto finding = dropped_by_nvrtc(file, target)) {
    result.add_failure(std::move(*finding), Verdict::fails);
    result.lacks_code = true;
  }
  if (auto finding = gpu_finding(target)) result.add_failure(std::move(*finding), Verdict::fails);
}

void judge_libraries(FileResult& result, const Program& program, const Target& target,
                     const JudgeOptions& options) {
  std::vector<Finding> findings = library_findings(program, *result.file, target, options);
  result.cannot_load = std::ranges::count(findings, Severity::error, &Finding::severity) > 0;
  std::ranges::move(cudnn_findings(*result.file), std::back_inserter(findings));
  if (auto gap = gap_in_links(program, *result.file))
    result.add_failure(std::move(*gap), Verdict::unknown);
  std::ranges::move(driver_copy_findings(program, *result.file, target, options),
                    std::back_inserter(findings));
  for (auto it = findings.rbegin(); it != findings.rend(); ++it) {
    if (it->severity == Severity::error) {
      result.add_failure(std::move(*it), Verdict::fails);
    } else {
      result.findings.push_back(std::move(*it));
    }
  }
}

// An image sets variables of its own, and a compat libcuda raises what the driver can do.
Target target_inside(const Program& program, size_t tree, const ContainerStart* start,
                     TargetResult& result) {
  Target target = result.target;
  if (start != nullptr) {
    target.jit = JitSettings::from(start->environment());
    if (const auto compat = start->on(target).compat) return target.with(*compat);
  }
  if (const auto driver = compat_driver(program, tree, target)) {
    target.driver = *driver;
    result.findings.push_back(
        {reason::kCompatDriver, Severity::note, Basis::documented,
         format("a compat libcuda is on the search path, so files are judged with its {}",
                driver->label())});
  }
  return target;
}

// A library from outside the given paths matters only if it is loaded and has to do with CUDA.
bool matters(const Program& program, const Part& file, const Target& target,
             const JudgeOptions& options) {
  if (file.is_dependency && file.role.kind == FileRole::Kind::unused && !options.strict)
    return false;
  return !file.is_dependency ||
         (file.links && (uses_cuda(*file.facts) || file.facts->problem ||
                         !library_findings(program, file, target, options).empty() ||
                         !cudnn_findings(file).empty()));
}

FileResult judge_once(const SharedFacts& file, const Target& target, const JudgeOptions& options) {
  if (options.known_files == nullptr) return judge_file(*file, target, options);
  const auto [known, is_new] = options.known_files->try_emplace(file);
  if (is_new) known->second = judge_file(*file, target, options);
  return known->second;
}

void judge_starts(const std::map<size_t, ContainerStart>& starts, TargetResult& result,
                  const JudgeOptions& options) {
  const size_t files = result.files.size();
  const std::optional<DriverFloor> of_files = result.min_driver;
  std::vector<std::optional<DriverFloor>> floors;
  for (const auto& [tree, start] : starts) start.judge(result, floors.emplace_back(of_files));
  for (FileResult& image : std::span(result.files).subspan(files)) {
    apply_ignore_patterns(image, options.ignored);
    image.counting = counting_of_image(image);
  }
  if (result.files.size() > files) {
    drop_ignored(result.findings, options.ignored);
    return sum_up(result);
  }
  // Beside an image, other files get no compat libcuda.
  const bool alone =
      starts.size() == 1 && std::ranges::all_of(result.files, [&](const FileResult& file) {
        return file.is_optional() || !uses_cuda(file.facts()) ||
               starts.contains(file.file->place.tree);
      });
  for (const std::optional<DriverFloor>& floor : floors) {
    if (!floor || !result.min_driver || floor->text == result.min_driver->text ||
        (*floor < *result.min_driver && !alone))
      continue;
    result.min_driver = floor;
    result.min_driver_set_by = nullptr;
  }
}

void add_target_notes(TargetResult& result) {
  const Target& target = result.target;
  const auto note = [&](Reason reason, std::string message) {
    result.findings.push_back({reason, Severity::note, Basis::inferred, std::move(message)});
  };
  const rules::Architecture* known = rules::find_architecture(target.cc());
  if (known == nullptr) {
    note(reason::kBeyondTables,
         format("{} is not in cuvet's tables, so only the general rules apply", target.cc().sm()));
  }
  if (target.driver.assumed) {
    note(reason::kDriverAssumed,
         format("no --driver was given, so {} is assumed, the newest known for this GPU{}",
                target.driver.text,
                known != nullptr && known->tegra ? "; on Jetson, give JetPack's version" : ""));
  } else if (target.driver.open_ended) {
    note(reason::kBeyondTables,
         format("this driver is newer than cuvet's tables, and is judged as branch {}",
                target.driver.branch.number));
  }
}

}  // namespace

FileResult judge_file(const FileFacts& file, const Target& target, const JudgeOptions& options) {
  FileResult result;
  ModuleJudge modules(file);
  ModulesOutcome outcome = modules.on(target, options.strict);
  if (file.problem) {
    result.verdict = Verdict::unknown;
    result.reason = file.problem->reason;
    result.findings.push_back(
        {result.reason, Severity::error, Basis::measured, file.problem->message});
  } else {
    result.verdict = outcome.verdict;
    result.reason = outcome.cause.reason;
    result.error = outcome.cause.error;
    result.counts = outcome.counts;
    result.findings = module_findings(file, target, outcome);
    const auto needs = host_needs(file, uses_windows_numbers(file, target.driver));
    std::ranges::move(warnings_for(file, target, outcome), std::back_inserter(result.findings));
    if (auto gap = gap_in_modules(file, target, outcome))
      result.add_failure(std::move(*gap), Verdict::unknown);
    judge_host(result, file, target, needs);
    if (!result.lacks_code)
      result.min_driver = minimum_driver(file, modules, target, needs, options.strict);
    result.lacks_code = result.lacks_code ||
                        (!result.min_driver && lacks_code_for(modules, target, options.strict));
    // Where a newer driver mends all, modules for other GPUs are not what is wrong.
    if (result.min_driver && result.reason != reason::kNoImage) {
      std::erase_if(result.findings,
                    [](const Finding& finding) { return finding.reason == reason::kNoImage; });
    }
  }
  result.loads = std::move(outcome.loads);

  return result;
}

TargetResult judge_program(const Program& program, const Target& target,
                           const JudgeOptions& options) {
  TargetResult result{.target = target};
  const CpuJudge cpu(program, target.gpu.cpu);
  std::map<size_t, ContainerStart> starts;
  for (const Part& image : program.images) {
    if (!cpu.leaves_out(image.place.location))
      starts.try_emplace(image.place.tree, program, image, options);
  }
  for (const Part& file : program.parts) {
    if (cpu.leaves_out(file.place.location) || !matters(program, file, target, options)) continue;
    const size_t tree = file.place.tree;
    if ((tree == kDisk || file.tree->is_image()) && result.target_in_tree.count(tree) == 0) {
      const ContainerStart* start = starts.contains(tree) ? &starts.at(tree) : nullptr;
      result.target_in_tree.emplace(tree, target_inside(program, tree, start, result));
    }
    FileResult& judged =
        result.files.emplace_back(judge_once(file.facts, result.target_of(file), options));
    judged.file = &file;
    judge_vendor_needs(judged, result.target_of(file));
    judge_libraries(judged, program, target, options);
  }
  const std::set<const Part*> replaced = cpu.judge(result);
  for (FileResult& file : result.files) apply_ignore_patterns(file, options.ignored);
  decide_counting(result, replaced, options.strict);
  judge_packages(program, result, options.ignored);
  for (FileResult& file : result.files) drop_ignored(file.findings, options.ignored);
  drop_ignored(result.findings, options.ignored);
  sum_up(result);
  judge_starts(starts, result, options);
  add_target_notes(result);
  return result;
}

}  // namespace cuvet::judge
