#include "remedy/package_steps.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "flags/toolkit_choice.hpp"
#include "judge/repairable.hpp"
#include "remedy/build_remedies.hpp"
#include "remedy/toolkit_install.hpp"
#include "rules/target.hpp"

namespace cuvet::remedy {
namespace {

bool needs_another_build(const FileResult& file) {
  constexpr std::array kReasons{reason::kNoImage,           reason::kPtxTooNew,
                                reason::kPtxInvalid,        reason::kLinkInputWithoutPtx,
                                reason::kCompressionTooNew, reason::kConcatTooNew,
                                reason::kCubinTooNew,       reason::kRuntimeTooNew,
                                reason::kSymbolTooNew,      reason::kCompilerTooNew,
                                reason::kCompilerLacksGpu,  reason::kWrongCpu};
  return std::ranges::count(kReasons, file.reason) > 0;
}

// For a setting, a search path or a package that is missing.
const Remedy* own_remedy(const FileResult& file) {
  const auto finding = std::ranges::find(file.findings, file.reason, &Finding::reason);
  if (finding == file.findings.end()) return nullptr;
  const auto found = std::ranges::find_if(finding->remedies, [](const Remedy& remedy) {
    return remedy.effort() != Effort::driver && !moves_releases(remedy);
  });
  return found == finding->remedies.end() ? nullptr : &*found;
}

// A later minor toolkit's cubins start on the driver, but its new functions and its PTX do not.
std::vector<Version> toolkits_that_mend(const Failure& failure) {
  std::vector<Version> toolkits = flags::toolkits_for(failure.target);
  const Reason why = failure.file->reason;
  if (why == reason::kSymbolTooNew || why == reason::kCompilerTooNew)
    std::erase_if(toolkits, [&](Version each) { return each > failure.target.driver.cuda(); });
  return toolkits;
}

// Failures that one build can serve.
struct SharedBuild {
  std::vector<Version> toolkits;
  std::vector<Failure> failures;
};

std::vector<SharedBuild> shared_builds(const std::vector<Failure>& failures) {
  std::vector<SharedBuild> builds;
  for (const Failure& failure : failures) {
    const std::vector<Version> own = toolkits_that_mend(failure);
    std::vector<Version> common;
    const auto same = std::ranges::find_if(builds, [&](const SharedBuild& build) {
      std::ranges::set_intersection(build.toolkits, own, std::back_inserter(common));
      return !common.empty();
    });
    SharedBuild& build = same == builds.end() ? builds.emplace_back() : *same;
    build.toolkits = common.empty() ? own : common;
    build.failures.push_back(failure);
  }
  return builds;
}

std::vector<std::string> architectures_of(const std::vector<Failure>& failures) {
  std::set<std::pair<Capability, Cpu>> builds;
  for (const Failure& failure : failures) {
    builds.emplace(failure.target.cc(), failure.file->reason == reason::kWrongCpu
                                            ? failure.target.gpu.cpu
                                            : std::nullopt);
  }
  std::vector<std::string> names;
  for (const auto& [cc, cpu] : builds)
    names.push_back(cpu ? format("{} on {}", cc.sm(), cpu_label(*cpu)) : cc.sm());
  return names;
}

const DriverInfo& oldest_driver(const std::vector<Failure>& failures) {
  return std::ranges::min_element(
             failures, {},
             [](const Failure& failure) { return failure.target.driver.branch.number; })
      ->target.driver;
}

std::optional<Remedy> repair_step(const std::string& name, const std::vector<Failure>& failures) {
  const DriverInfo& oldest = oldest_driver(failures);
  std::set<std::pair<const Part*, Capability>> tried;
  std::set<std::string> paths;
  for (const Failure& failure : failures) {
    if (tried.emplace(failure.file->file, failure.target.cc()).second &&
        !judge::can_repair(*failure.file, failure.target.with(oldest)))
      return std::nullopt;
    paths.insert(failure.file->file->place.location.on_disk());
  }
  Remedy step{Advice::repair_for_fleet, {}, {name}};
  for (const std::string& path : paths)
    step.actions.emplace_back(repair_command(path, architectures_of(failures), oldest));
  return step;
}

Remedy build_step(const std::string& name, const SharedBuild& build) {
  const FileResult& first = *build.failures[0].file;
  const bool minor_compatible = build.toolkits.back() > oldest_driver(build.failures).cuda();
  const bool zstd_matters = build.toolkits.back().major >= 12 &&
                            oldest_driver(build.failures).branch.number < 550 &&
                            first.reason == reason::kCompressionTooNew;
  const bool vendors = first.file->role.is_vendors;
  std::set<std::string> flags;
  for (const Failure& failure : build.failures) {
    if (!vendors && failure.file->reason != reason::kWrongCpu)
      flags.insert(cubin_flag(failure.target.cc()).flags);
  }
  const std::string toolkits =
      format("{}{}{}", flags::toolkit_span(build.toolkits), minor_compatible ? ", with cubins" : "",
             zstd_matters ? " that are not in zstd" : "");
  Remedy step{vendors         ? Advice::get_release_for_fleet
              : flags.empty() ? Advice::build_for_fleet
                              : Advice::build_for_fleet_with_flags,
              {action::Rebuild{join({flags.begin(), flags.end()}, " ")}},
              {name, join(architectures_of(build.failures), ", "), toolkits,
               std::string(rules::summary_of(first.reason))}};
  if (!vendors)
    step.toolkit = toolkit_to_install(build.toolkits, oldest_driver(build.failures).cuda());
  return step;
}

std::vector<Target> targets_of(const std::vector<Failure>& failures) {
  std::vector<Target> targets(failures.size());
  std::ranges::transform(failures, targets.begin(), &Failure::target);
  return targets;
}

std::optional<Remedy> move_step(const FailingPackage& package, const std::vector<Target>& targets,
                                const Releases& releases, Scope scope) {
  if (package.group.empty()) return std::nullopt;
  std::vector<Remedy> moves = releases.moves(package.group, targets);
  if (moves.empty()) return std::nullopt;
  moves[0].scope = std::move(scope);
  return moves[0];
}

}  // namespace

bool can_change_package(const Failure& failure) {
  return needs_another_build(*failure.file) ? !toolkits_that_mend(failure).empty()
                                            : own_remedy(*failure.file) != nullptr;
}

std::vector<Remedy> package_steps(const FailingPackage& package,
                                  const std::vector<Target>& everywhere, const Releases& releases) {
  if (auto step = move_step(package, everywhere, releases, {package.name, Scope::Nodes::all}))
    return {*step};
  std::vector<Remedy> steps;
  std::map<size_t, std::set<std::string>> places;
  std::vector<Failure> of_the_build;
  for (const Failure& failure : package.failures) {
    if (needs_another_build(*failure.file)) {
      of_the_build.push_back(failure);
    } else if (const Remedy* own = own_remedy(*failure.file)) {
      const auto same = std::ranges::find(steps, *own) - steps.begin();
      if (same == std::ssize(steps)) steps.push_back(*own);
      places[same].insert(
          format("{} with driver {}", failure.target.gpu.name, failure.target.driver.text));
    }
  }
  for (const auto& [step, where] : places)
    steps[step].scope = {package.name, Scope::Nodes::listed, {where.begin(), where.end()}};
  if (of_the_build.empty()) return steps;
  const auto step_for = [&](const std::vector<Failure>& failures) {
    auto moved =
        move_step(package, targets_of(failures), releases,
                  {package.name, Scope::Nodes::with_architectures, architectures_of(failures)});
    return moved ? moved : repair_step(package.name, failures);
  };
  if (auto step = step_for(of_the_build)) {
    steps.push_back(std::move(*step));
    return steps;
  }
  const std::vector<SharedBuild> builds = shared_builds(of_the_build);
  for (const SharedBuild& build : builds) {
    const auto step = builds.size() > 1 ? step_for(build.failures) : std::nullopt;
    steps.push_back(step.value_or(build_step(package.name, build)));
  }
  return steps;
}

}  // namespace cuvet::remedy
