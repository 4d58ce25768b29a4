#include "pick/pick.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "catalog/candidates.hpp"
#include "installer/from_catalog.hpp"
#include "pick/command.hpp"
#include "pick/constraints.hpp"
#include "pick/describe.hpp"
#include "pick/pick_reasons.hpp"
#include "pick/solution.hpp"
#include "remedy/driver_remedies.hpp"
#include "rules/driver_version.hpp"
#include "rules/target.hpp"

namespace cuvet::pick {
namespace {

using catalog::Build;
using catalog::Choice;
using python::Requirement;

class Picker {
 public:
  Picker(const catalog::Catalog& catalog, const project::Project& project,
         const std::vector<Target>& targets, const PickOptions& options,
         catalog::Evaluator& evaluator)
      : catalog_(catalog),
        project_(project),
        options_(options),
        query_(
            make_query(catalog, project.asked, options.interpreter, catalog::Names::for_the_gpu)),
        evaluator_(evaluator),
        pick_{.targets = targets, .interpreter = options.interpreter, .date = catalog.date()} {
    query_.pypi_only = options.pypi_only || options.as_constraints;
  }

  Pick run() {
    note_what_is_unknown();
    if (query_.wants.empty() && !pick_.not_looked_at.empty()) {
      pick_.reasons.push_back(format("The catalog has no {} build of {}.",
                                     name_of(query_.interpreter.platform),
                                     join_some(std::exchange(pick_.not_looked_at, {}), 5)));
    } else if (options_.as_constraints) {
      answer_with_constraints();
    } else {
      answer_with_command();
    }
    return std::move(pick_);
  }

 private:
  void note_what_is_unknown() {
    catalog::Query own = query_;
    std::erase_if(own.others,
                  [&](const Requirement& each) { return project_.provided.contains(each.name); });
    std::erase_if(own.addresses, [&](const python::Direct& direct) {
      return project_.provided.contains(direct.likely_name());
    });
    pick_.not_looked_at = installer::unknown_to_the_catalog(catalog_, own);
    for (const python::Direct& direct : own.addresses) {
      if (std::ranges::count(pick_.not_looked_at, direct.label()) == 0)
        (own.wants.empty() ? pick_.not_looked_at : pick_.from_source).push_back(direct.label());
    }
  }

  Remedy& offer(Advice advice, const Solution& solution) {
    action::Install install = command_for(catalog_, project_, solution, options_);
    std::ranges::transform(install.arguments, install.arguments.begin(), without_secrets);
    return pick_.alternatives.emplace_back(
        Remedy{.advice = advice, .actions = {install}, .moved_pins = solution.moved_pins});
  }

  // Returns the wants of a series of which no release was read, so that nothing shows if they run.
  std::vector<std::string> beyond_the_catalog() const {
    std::vector<std::string> beyond;
    for (const Requirement& want : query_.wants) {
      const Lazy<const Build*> asked([&] { return newest_for(want); });
      const auto is_near = [&](const Build* build) {
        return build->facts && (meets(*build, want) ||
                                (asked() != nullptr && catalog::series_of(asked()->release) ==
                                                           catalog::series_of(build->release)));
      };
      const auto has_a_near_one = [&](const std::string& package) {
        return std::ranges::any_of(catalog_.builds_of(package, query_.interpreter.platform),
                                   is_near);
      };
      if (std::ranges::none_of(catalog_.packages_named(want.name), has_a_near_one) &&
          !is_pinned_by_framework(catalog_, want, as_pip_would(catalog_, query_)))
        beyond.push_back(want.text());
    }
    return beyond;
  }

  void suggest_other_indexes(const std::optional<Solution>& solution) {
    catalog::Query other = query_;
    other.pypi_only = !other.pypi_only;
    const bool uses_an_index =
        solution && std::ranges::any_of(solution->selection, [](const Choice& choice) {
          return choice.build->source == catalog::Source::documented && choice.build->index;
        });
    if (other.pypi_only ? !uses_an_index : solution.has_value()) return;
    if (const auto found = solve(catalog_, other, evaluator_))
      offer(other.pypi_only ? Advice::pick_from_pypi : Advice::pick_from_torch_index, *found);
  }

  void suggest_a_quick_start(const Solution& solution) {
    if (!evaluator_.evaluate({solution.selection, query_.interpreter}).starts_slowly()) return;
    if (const auto found = solve(catalog_, query_, evaluator_, catalog::Moves::fewest,
                                 catalog::SlowStart::refused))
      offer(Advice::pick_native, *found);
  }

  void suggest_a_newer_driver(const std::optional<Solution>& solution) {
    if (!evaluator_.met_an_old_driver()) return;
    const std::vector<Target>& targets = evaluator_.targets();
    std::vector<Target> updated;
    updated.reserve(targets.size());
    for (const Target& target : targets)
      updated.push_back(target.with(rules::newest_driver_for(target.gpu)));
    const auto branch = [](const Target& target) { return target.driver.branch.number; };
    if (std::ranges::equal(updated, targets, {}, branch, branch)) return;
    catalog::Evaluator evaluator(updated);
    // Whoever has pinned everything wants to know only whether a driver lets the pins stay.
    const bool all_pinned = std::ranges::all_of(query_.wants, [](const Requirement& want) {
      return want.specifier.exact_version().has_value();
    });
    const auto found =
        solve(catalog_, query_, evaluator,
              solution && all_pinned ? catalog::Moves::none : catalog::Moves::fewest);
    if (!found || (solution && found->has_the_builds_of(*solution))) return;
    const auto floor = evaluator.evaluate({found->selection, query_.interpreter}).min_driver;
    const auto behind = std::ranges::find_if(targets, [&](const Target& target) {
      return floor && (!rules::meets(target.driver, *floor) ||
                       rules::gpu_support(target) != rules::GpuSupport::supported);
    });
    if (behind == targets.end()) return;
    Remedy& with_driver = offer(Advice::pick_with_driver, *found);
    with_driver.actions.insert(with_driver.actions.begin(), action::UpdateDriver{});
    with_driver.names = {remedy::driver_needed(*behind, floor.value())};
    const bool windows = query_.interpreter.platform == catalog::Platform::windows_x86_64;
    if (auto compat = windows ? std::nullopt : remedy::compat_remedy(*behind, floor.value()))
      pick_.alternatives.push_back(std::move(*compat));
  }

  // What pip would install for one want, with no regard to the rest.
  const Build* newest_for(const Requirement& want) const {
    const auto builds = candidates_of(catalog_, query_, family_named(catalog_, want), {&want},
                                      catalog::Chooser::pip);
    return builds.empty() || !meets(*builds[0], want) ? nullptr : builds[0];
  }

  // What pip would install. Where the answer is one package, its dependencies are of no interest.
  catalog::Selection plain_beside(const Solution& solution) const {
    if (query_.wants.size() != 1 || solution.named.size() != 1 || !query_.constraints.empty())
      return as_pip_would(catalog_, query_).choices;
    const Build* newest = newest_for(query_.wants[0]);
    return newest == nullptr ? catalog::Selection()
                             : catalog::Selection{{solution.named[0].family, newest}};
  }

  void answer_with_command() {
    const auto solution = solve(catalog_, query_, evaluator_);
    if (const std::vector<std::string> beyond = beyond_the_catalog(); !beyond.empty()) {
      pick_.reasons.push_back(format("The catalog has no release like {}.", join(beyond, ", ")));
      if (solution) offer(Advice::pick_nearest, *solution);
      return;
    }
    for (size_t i = 0; solution && i < solution->dropped.size(); ++i)
      std::erase(pick_.not_looked_at, solution->dropped[i].text());
    if (solution && !pick_.not_looked_at.empty()) {
      pick_.reasons.push_back(
          format("The catalog does not know {}, which may require other releases or hold GPU code.",
                 join_some(pick_.not_looked_at, 5)));
      offer(Advice::pick_unconfirmed, *solution);
      return;
    }
    if (solution) {
      pick_.answer = Answer::found;
      pick_.needs_an_installer =
          installer::needs_an_installer(catalog_, solution->selection, query_.interpreter);
      add_command(pick_, catalog_, project_, *solution, options_);
      describe(pick_, catalog_, query_, *solution, plain_beside(*solution),
               evaluator_.evaluate({solution->selection, query_.interpreter}), evaluator_);
      if (!pick_.reasons.empty()) leave_unconfirmed(pick_);
    } else {
      // Most builds for Arm, and all for Jetson, are beyond the catalog.
      const bool is_arm = query_.interpreter.platform == catalog::Platform::linux_aarch64;
      pick_.answer = is_arm ? Answer::unknown : Answer::nothing_runs;
      pick_.reasons = why_nothing_runs(catalog_, query_, evaluator_);
    }
    if (!options_.alternatives) return;
    if (solution) suggest_a_quick_start(*solution);
    suggest_other_indexes(solution);
    suggest_a_newer_driver(solution);
  }

  void answer_with_constraints() {
    if (query_.interpreter.platform != catalog::Platform::linux_x86_64) {
      pick_.reasons.emplace_back(
          "Constraints are about PyPI's wheels, of which the catalog has enough only for "
          "linux-x86_64.");
      return;
    }
    pick_.constraints = constraint_lines(catalog_, query_, evaluator_);
    pick_.answer = Answer::found;
    if (query_.wants.empty()) return;
    if (const auto found = find_running(catalog_, query_, evaluator_, catalog::Moves::none))
      return add_bounds_of(*found, *pick_.constraints, catalog_, query_, evaluator_);
    const auto nearest = solve(catalog_, query_, evaluator_);
    pick_.answer = Answer::nothing_runs;
    pick_.reasons = why_nothing_runs(catalog_, query_, evaluator_, !nearest);
    if (nearest) offer(Advice::pick_nearest, *nearest);
  }

  const catalog::Catalog& catalog_;
  const project::Project& project_;
  const PickOptions& options_;
  catalog::Query query_;
  catalog::Evaluator& evaluator_;
  Pick pick_;
};

}  // namespace

Pick pick(const catalog::Catalog& catalog, const project::Project& project,
          const std::vector<Target>& targets, const PickOptions& options) {
  catalog::Evaluator evaluator(targets);
  return pick(catalog, project, targets, options, evaluator);
}

Pick pick(const catalog::Catalog& catalog, const project::Project& project,
          const std::vector<Target>& targets, const PickOptions& options,
          catalog::Evaluator& evaluator) {
  return Picker(catalog, project, targets, options, evaluator).run();
}

}  // namespace cuvet::pick
