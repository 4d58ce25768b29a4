#include "pick/pick_extensions.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "pick/prebuilt_wheels.hpp"
#include "pick/source_builds.hpp"
#include "rules/extensions.hpp"

namespace cuvet::pick {
namespace {

using python::Requirement;

// Returns the first of these packages that cannot run on one of the GPUs, whatever its build.
std::optional<std::string> below_a_floor(const std::vector<std::string>& names,
                                         const std::vector<Target>& targets) {
  for (const std::string& name : names) {
    const rules::Extension* known = rules::find_extension(name);
    for (const Target& target : targets) {
      if (known != nullptr && known->least_gpu > target.cc())
        return format(
            "{} needs {} or later, and cannot run on {}. Leave it out, if the program can do "
            "without it.",
            name, known->least_gpu.value().sm(), target.gpu.label());
    }
  }
  return std::nullopt;
}

}  // namespace

const catalog::Build* torch_of(const Pick& pick, const Question& question) {
  const auto version = pick.gpu_packages.find("torch");
  if (version == pick.gpu_packages.end()) return nullptr;
  const auto& builds = question.catalog.builds_of("torch", pick.interpreter.platform);
  const auto found = std::ranges::find(builds, version->second, &catalog::Build::version);
  return found == builds.end() ? nullptr : *found;
}

std::vector<const catalog::Build*> usable_torches(
    const Question& question, const std::function<bool(const catalog::Build&)>& is_wanted,
    size_t most) {
  const catalog::Interpreter& interpreter = question.options.interpreter;
  catalog::Evaluator evaluator(question.targets);
  std::vector<const catalog::Build*> usable;
  for (const catalog::Build* torch : question.catalog.builds_of("torch", interpreter.platform)) {
    const auto allows_it = [&](const Requirement& each) {
      return each.name != "torch" || meets(*torch, each);
    };
    if (usable.size() < most && torch->facts && !(torch->index && question.options.pypi_only) &&
        torch->has_wheel_for(interpreter) &&
        std::ranges::all_of(question.project.asked.requirements, allows_it) && is_wanted(*torch) &&
        evaluator.alone(*torch, interpreter).verdict == Verdict::native)
      usable.push_back(torch);
  }
  return usable;
}

void require(project::Project& project, const std::string& text) {
  python::add_requirement(project.asked, text);
  python::add_requirement(project.typed, text);
}

Pick pick_with_extensions(const catalog::Catalog& catalog, project::Project project,
                          const std::vector<Target>& targets, const PickOptions& options,
                          const PickFor& pick_for) {
  if (options.as_constraints) return pick_for(project);
  // A wheel's name may tell the torch that it is built for, where its metadata does not.
  for (const python::Direct& direct : std::vector(project.asked.direct)) {
    const auto wheel = direct.wheel();
    const std::string series = wheel ? rules::torch_in_tag(wheel->version) : "";
    if (!series.empty()) require(project, format("torch=={}.*", series));
  }
  const Question question{catalog, project, targets, options, pick_for};
  const bool takes_other_indexes = !options.pypi_only && !project.lock;
  if (auto own = takes_other_indexes ? with_wheels_of_their_own(question) : std::nullopt)
    return std::move(*own);
  Pick plain = pick_for(project);
  if (takes_other_indexes && plain.answer != Answer::found) add_pytorch_for_jetson(plain, question);
  if (plain.answer != Answer::unknown) return plain;
  // The floors are those of the latest releases, so a wheel that was read goes by its own bytes.
  std::vector<std::string> names;
  std::vector<Requirement> unread;
  for (const Requirement& each : project.asked.requirements) {
    const auto is_it = [&](const std::string& pin) {
      return Requirement::parse(pin).value_or(Requirement()).name == each.name;
    };
    if (rules::find_extension(each.name) == nullptr ||
        std::ranges::none_of(plain.not_looked_at, is_it))
      continue;
    names.push_back(each.name);
    unread.push_back(each);
  }
  std::ranges::transform(project.asked.direct, std::back_inserter(names),
                         &python::Direct::likely_name);
  std::ranges::transform(plain.to_compile, std::back_inserter(names), &Requirement::name);
  if (const auto why = below_a_floor(names, targets))
    return {.answer = Answer::nothing_runs,
            .targets = targets,
            .interpreter = plain.interpreter,
            .date = plain.date,
            .reasons = {*why}};
  if (project.lock) return plain;
  // What the user wrote goes before the release that an installer chose for it.
  std::vector<Requirement> extensions = unread;
  std::ranges::copy_if(plain.to_compile, std::back_inserter(extensions),
                       [&](const Requirement& each) {
                         return std::ranges::count(unread, each.name, &Requirement::name) == 0;
                       });
  for (const python::Direct& direct : project.asked.direct) {
    const std::string name = direct.likely_name();
    if (!direct.wheel() && rules::find_extension(name) != nullptr &&
        std::ranges::count(extensions, name, &Requirement::name) == 0)
      extensions.push_back({name});
  }
  for (const auto& entry : plain.incomplete_sources)
    plain.reasons.push_back(format(
        "The source release of {} lacks its CUDA files, so it has to be built from its repository.",
        entry.first));
  if (extensions.empty()) return plain;
  // Whoever names a repository wants that very code.
  const bool names_a_source =
      std::ranges::any_of(project.asked.direct, [&](const python::Direct& direct) {
        return std::ranges::count(extensions, direct.likely_name(), &Requirement::name) > 0;
      });
  if (auto prebuilt =
          options.pypi_only || names_a_source ? std::nullopt : with_torch_for(extensions, question))
    return std::move(*prebuilt);
  if (auto steps = build_steps(extensions, plain, question); !steps.empty())
    plain.alternatives = std::move(steps);
  return plain;
}

}  // namespace cuvet::pick
