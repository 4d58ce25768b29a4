#include "pick/describe.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "pick/pick_reasons.hpp"
#include "rules/jit_cost.hpp"
#include "rules/packages.hpp"
#include "rules/tables.hpp"

namespace cuvet::pick {
namespace {

// That of RHEL 8, and of PyTorch's own wheels. A later one is worth a word.
constexpr Version kUsualGlibc{2, 28};

// Returns the first GPU that is later than every toolkit of this CUDA major, or null.
const Gpu* gpu_later_than(std::optional<int> cuda_major, const std::vector<Target>& targets) {
  const auto found = std::ranges::find_if(targets, [&](const Target& target) {
    const rules::Architecture* known = rules::find_architecture(target.cc());
    return cuda_major && known != nullptr && known->first_toolkit.major > *cuda_major;
  });
  return found == targets.end() ? nullptr : &found->gpu;
}

}  // namespace

std::string why_a_lock_fails(const std::string& file, const catalog::Outcome& outcome) {
  return format("{} does not run as it stands. For {}, {}.", file,
                outcome.involved.empty() ? "one package" : outcome.involved[0], outcome.why);
}

void note_the_outcome(Pick& pick, const catalog::Outcome& outcome) {
  if (outcome.min_driver && !pick.gpu_packages.empty()) pick.min_driver = outcome.min_driver->text;
  pick.compiles_at_start |= outcome.core_jit_bytes > 0;
  if (outcome.core_jit_bytes > 0) {
    pick.notes.push_back(format("The first start compiles up to {} of PTX (roughly {}).",
                                human_bytes(outcome.core_jit_bytes),
                                rough_duration(rules::jit_seconds(outcome.core_jit_bytes))));
  } else if (outcome.verdict == Verdict::jit) {
    pick.notes.emplace_back(
        "Some kernels have only PTX for this GPU. Each is compiled if it is used.");
  }
  for (const catalog::LackingLibrary& lacking : outcome.lacking) {
    const Gpu* gpu = gpu_later_than(lacking.cuda_major, pick.targets);
    if (gpu == nullptr) {
      pick.notes.push_back(
          format("Take care: {} loads {}, which the command does not bring, so the machine has to "
                 "have it.",
                 lacking.package, lacking.library));
    } else if (pick.reasons.empty()) {
      pick.reasons.push_back(
          format("{} loads {}, which the command does not bring. That library is of CUDA {}, which "
                 "is older than {}, so it may not run there. Prefer a build for a later CUDA.",
                 lacking.package, lacking.library, lacking.cuda_major.value_or(0), gpu->label()));
    }
  }
  for (const std::string& message : outcome.overwritten)
    pick.notes.push_back(format("Take care: {}.", message));
}

void describe(Pick& pick, const catalog::Catalog& catalog, const catalog::Query& query,
              const Solution& solution, const catalog::Selection& plain,
              const catalog::Outcome& outcome, catalog::Evaluator& evaluator) {
  const catalog::Interpreter& interpreter = query.interpreter;
  for (const catalog::Choice& choice : solution.named) {
    const catalog::Build& build = *choice.build;
    Picked& picked = pick.packages.emplace_back(
        Picked{build.name, build.plain_version(), build.release.local, build.index,
               evaluator.alone(build, interpreter).verdict, build.source, choice.moved});
    const catalog::Choice* before = choice_for(plain, choice.family);
    if (before == nullptr || before->build == &build) continue;
    const catalog::Build& other = *before->build;
    picked.instead_of = other.name == build.name ? other.version : other.label();
    picked.why = why_passed_over(catalog, query, other, solution.selection, evaluator);
    if (std::is_lt(compare(build.release, other.release)))
      picked.series_behind = series_between(catalog.builds_of(build.name, interpreter.platform),
                                            build.release, other.release);
  }
  for (const catalog::Choice& choice : solution.selection) {
    if (choice.build->has_cuda || !choice.build->framework.empty())
      pick.gpu_packages[choice.build->name] = choice.build->version;
    if (const auto caveat =
            rules::trait_of(choice.build->name, rules::Trait::caveat, choice.build->version))
      pick.notes.push_back(format("Take care: {} {}.", choice.build->label(), *caveat));
    if (const auto glibc = choice.build->glibc_for(interpreter);
        !interpreter.glibc && glibc > kUsualGlibc)
      pick.notes.push_back(
          format("{} needs glibc {} or later.", choice.build->label(), glibc.value().str()));
  }
  note_the_outcome(pick, outcome);
  if (!solution.added.empty())
    pick.notes.push_back(
        format("These are added, since the packages need them and do not say so: {}.",
               join(solution.added, ", ")));
  std::vector<std::string> dropped;
  std::ranges::transform(solution.dropped, std::back_inserter(dropped), &python::Requirement::text);
  pick.moved_pins = solution.moved_pins;
  if (!dropped.empty())
    pick.notes.push_back(
        format("These pins are left out, since the new releases bring their own: {}.",
               join_some(dropped, 6)));
}

}  // namespace cuvet::pick
