#include "pick/source_builds.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "flags/toolkit_choice.hpp"
#include "remedy/extension_remedies.hpp"
#include "remedy/install_command.hpp"
#include "remedy/toolkit_install.hpp"

namespace cuvet::pick {
namespace {

using python::Requirement;

class BuildPlanner {
 public:
  BuildPlanner(const std::vector<Requirement>& extensions, const Pick& plain,
               const Question& question)
      : extensions_(extensions),
        incomplete_sources_(plain.incomplete_sources),
        question_(question),
        rest_(question.project) {
    const bool is_windows = interpreter().platform == catalog::Platform::windows_x86_64;
    setting_ = {.shell = is_windows ? Shell::powershell : Shell::posix,
                .uses_uv = question.options.installer == Installer::uv};
    // What this machine has counts only if the answer is for a machine of its kind.
    if (is_windows == kIsWindows) {
      tools_ = remedy::build_tools_here(machine::find_compilers(), question.targets,
                                        interpreter().python);
      setting_.conda = machine::find_conda().value_or(machine::CondaProgram()).name;
    }
    for (const Requirement& each : extensions) {
      names_.push_back(each.name);
      rest_.provided.insert(each.name);
      needs_torch_ |= rules::extension_or_default(each.name).needs_torch;
      // Its own requirements, such as a range of torch, are still to be met.
      if (std::ranges::count(rest_.asked.direct, each.name, &python::Direct::likely_name) == 0 &&
          rules::find_extension(each.name) == nullptr && !rest_.asked.asks_for(each.name))
        require(rest_, each.text());
    }
    if (needs_torch_ && !rest_.asked.asks_for("torch")) require(rest_, "torch");
  }

  std::vector<Remedy> plan() const {
    const Pick pick = question_.pick_for(rest_);
    if (pick.answer != Answer::found) return {};
    const catalog::Build* torch = torch_of(pick, question_);
    const auto cuda = torch != nullptr ? torch->cuda() : toolkit_without_torch();
    if (!cuda || (needs_torch_ && torch == nullptr)) return {};
    std::vector<Remedy> ways;
    if (auto easier = tools_.toolkit_for(*cuda) == nullptr && needs_torch_
                          ? with_installed_toolkit(pick)
                          : std::nullopt)
      ways.push_back(std::move(*easier));
    if (auto steps = steps_for(pick, *cuda)) ways.push_back(std::move(*steps));
    return ways;
  }

 private:
  const catalog::Interpreter& interpreter() const { return question_.options.interpreter; }

  std::optional<Version> toolkit_without_torch() const {
    for (const machine::InstalledToolkit& toolkit : tools_.toolkits) {
      if (toolkit.obstacle.empty()) return toolkit.version;
    }
    const Target& oldest = std::ranges::min(
        question_.targets, {}, [](const Target& target) { return target.driver.cuda(); });
    const auto suits_all = [&](Version toolkit) {
      return std::ranges::all_of(question_.targets, [&](const Target& target) {
        return std::ranges::count(flags::toolkits_for(target), toolkit) > 0;
      });
    };
    return remedy::toolkit_to_install(flags::toolkits_where(suits_all), oldest.driver.cuda());
  }

  // Another PyTorch is a smaller matter than another toolkit.
  std::optional<Remedy> with_installed_toolkit(const Pick& usual) const {
    const auto has_its_toolkit = [&](const catalog::Build& torch) {
      const auto cuda = torch.cuda();
      return cuda && tools_.toolkit_for(*cuda) != nullptr;
    };
    const auto torches = usable_torches(question_, has_its_toolkit, 1);
    if (torches.empty()) return std::nullopt;
    project::Project pinned = rest_;
    require(pinned, "torch==" + torches[0]->version);
    const Pick pick = question_.pick_for(pinned);
    if (pick.answer != Answer::found || pick.moved_pins != usual.moved_pins) return std::nullopt;
    auto steps = steps_for(pick, torches[0]->cuda().value());
    if (steps) steps->advice = Advice::build_with_installed_toolkit;
    return steps;
  }

  // The words that have pip build it: the user's own address, the table's, or the release.
  std::vector<std::string> source_of(const Requirement& extension) const {
    const auto& direct = question_.project.asked.direct;
    const auto own = std::ranges::find(direct, extension.name, &python::Direct::likely_name);
    if (own != direct.end()) return own->words;
    const std::string from = rules::extension_or_default(extension.name).built_from;
    if (from.empty()) return {};
    if (from != extension.name) return {from};
    const auto incomplete = incomplete_sources_.find(extension.name);
    if (incomplete == incomplete_sources_.end()) return {extension.text()};
    if (incomplete->second.empty()) return {};
    // Most projects tag a release as v and its version.
    const auto& asked = question_.project.asked.requirements;
    const auto named = std::ranges::find(asked, extension.name, &Requirement::name);
    const auto pin = named == asked.end() ? std::nullopt : named->specifier.exact_version();
    return {format("git+{}{}", incomplete->second, pin ? format("@v{}", *pin) : "")};
  }

  std::optional<Remedy> steps_for(const Pick& pick, Version cuda) const {
    const Installer installer = question_.options.installer;
    const catalog::Build* torch = needs_torch_ ? torch_of(pick, question_) : nullptr;
    const auto tools = remedy::prepare_builds(tools_, cuda, setting_);
    if (!tools) return std::nullopt;
    Remedy steps{
        .advice = Advice::build_extension,
        .names = {join(names_, ", "), torch == nullptr ? "CUDA " + cuda.str() : torch->label()},
        .moved_pins = pick.moved_pins,
        .setting = setting_};
    const auto add = [&](const Action& action) {
      if (std::ranges::count(steps.actions, action) == 0) steps.actions.push_back(action);
    };
    // A build that is not isolated takes these from the environment.
    if (torch != nullptr)
      add(remedy::install_action({{"torch", torch}}, installer,
                                 {"setuptools", "wheel", "ninja", "cmake", "packaging", "psutil"}));
    std::ranges::for_each(*tools, add);
    std::vector<Capability> gpus;
    std::ranges::transform(question_.targets, std::back_inserter(gpus), &Target::cc);
    for (const Requirement& each : extensions_) {
      const rules::Extension known = rules::extension_or_default(each.name);
      action::Install install{source_of(each), installer};
      if (install.arguments.empty()) return std::nullopt;
      std::ranges::for_each(remedy::build_settings(known, gpus), add);
      if (setting_.shell == Shell::posix && known.needs_torch) add(remedy::limit_jobs(known));
      if (known.needs_torch) install.arguments.emplace_back("--no-build-isolation");
      // The last step brings its dependencies, in the releases that were judged.
      install.arguments.insert(install.arguments.end(), {"--no-deps", "--no-cache-dir"});
      add(install);
    }
    std::ranges::for_each(pick.command, add);
    const auto& direct = question_.project.asked.direct;
    // pip asks a package at an address for its metadata again, and that imports torch.
    auto* last = std::get_if<action::Install>(&steps.actions.back());
    if (last != nullptr && needs_torch_ && std::ranges::any_of(direct, [&](const auto& each) {
          return std::ranges::count(names_, each.likely_name()) > 0;
        }))
      last->arguments.emplace_back("--no-build-isolation");
    return steps;
  }

  const std::vector<Requirement>& extensions_;
  const std::map<std::string, std::string>& incomplete_sources_;
  const Question& question_;
  project::Project rest_;
  std::vector<std::string> names_;
  bool needs_torch_ = false;
  remedy::BuildTools tools_;
  Setting setting_;
};

}  // namespace

std::vector<Remedy> build_steps(const std::vector<Requirement>& extensions, const Pick& plain,
                                const Question& question) {
  return BuildPlanner(extensions, plain, question).plan();
}

}  // namespace cuvet::pick
