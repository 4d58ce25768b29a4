#include "explain/log_releases.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "pick/pick.hpp"
#include "remedy/extension_remedies.hpp"
#include "rules/driver_version.hpp"
#include "rules/packages.hpp"
#include "rules/target.hpp"

namespace cuvet::explain {
namespace {

// A log seldom names the driver, so a cure has to hold for an old one: the oldest long-lived branch
// that still gets updates.
constexpr int kCautiousBranch = 535;

catalog::Interpreter interpreter_in(LogValues& values) {
  const Version python = Version::parse(values.value("python")).value_or(Version());
  catalog::Interpreter interpreter{python.major == 3 && python.minor < 32
                                       ? static_cast<uint32_t>(python.minor)
                                       : values.catalog().python()};
  const auto gpu = values.gpu();
  if (values.setting().shell == Shell::powershell) {
    interpreter.platform = catalog::Platform::windows_x86_64;
  } else if (values.get("is_arm") || (gpu && gpu->cpu == object::Machine::aarch64)) {
    interpreter.platform = catalog::Platform::linux_aarch64;
  }
  return interpreter;
}

// The log's GPU, or else several that stand for the usual ones or for the old ones.
std::vector<Target> targets_in(LogValues& values, bool for_old_gpus) {
  std::vector<Gpu> gpus;
  if (const auto gpu = values.gpu()) {
    gpus = {*gpu};
  } else {
    for (const int number : for_old_gpus ? std::vector{61, 70} : std::vector{75, 90, 120})
      gpus.push_back(Gpu::of(Capability::from_number(number)));
  }
  const DriverBranch* cautious = rules::branch_of(kCautiousBranch);
  const Gpu& newest = gpus.back();
  const DriverBranch* usual =
      std::clamp(cautious, &rules::first_branch_for(newest), &rules::last_branch_for(newest));
  // The CUDA version that people give is often that of nvidia-smi, and so the driver's.
  const auto stated = Version::parse(values.value("version.cuda"));
  const DriverBranch* said =
      stated && stated->major >= 12 ? rules::first_branch_for_cuda(*stated) : nullptr;
  if (said != nullptr && said < usual && !values.gpu()) usual = said;
  const DriverInfo driver = values.driver().value_or(DriverInfo::of(*usual));
  std::vector<Target> targets;
  for (const Gpu& gpu : gpus) {
    if (rules::gpu_support({gpu, driver}) == rules::GpuSupport::supported)
      targets.push_back({gpu, driver});
  }
  return targets;
}

bool is_compiled(const pick::Pick& found) { return found.packages[0].verdict == Verdict::jit; }

class ReleaseChooser {
 public:
  ReleaseChooser(std::vector<std::string> packages, LogValues& values, bool for_old_gpus,
                 bool with_companions = true)
      : values_(values),
        interpreter_(interpreter_in(values)),
        targets_(targets_in(values, for_old_gpus)),
        packages_(std::move(packages)) {
    // A release of torch that moves alone leaves its companions broken.
    const auto is_torch = [](const std::string& name) {
      return name == "torch" || name.starts_with("torch==");
    };
    if (std::ranges::none_of(packages_, is_torch)) return;
    // PyPI's torch is a CPU build on Windows, while the builds of PyTorch's indexes suit both.
    const bool may_be_windows =
        !values.get("is_linux") || (values.get("names_windows") && !values.get("is_wsl"));
    if (may_be_windows && interpreter_.platform == catalog::Platform::linux_x86_64 &&
        std::ranges::count(packages_, "torchcodec") == 0)
      interpreter_.platform = catalog::Platform::windows_x86_64;
    if (!with_companions) return;
    for (const std::string name : {"torchvision", "torchaudio", "xformers"}) {
      const bool is_likely = name != "xformers" && !values.get("lists_packages");
      if (std::ranges::count(packages_, name) == 0 && (is_likely || values.get("version." + name)))
        packages_.push_back(name);
    }
  }

  // The first package stays as near to its release in the log as will run, and the others follow.
  std::optional<pick::Pick> choose(bool keeps_release) {
    if (targets_.empty()) return std::nullopt;
    std::vector<std::string> wanted = packages_;
    std::string release = keeps_release ? values_.value("version." + wanted[0]) : "";
    if (!catalog::cuda_of_release(release)) release = release.substr(0, release.find('+'));
    if (!release.empty())
      wanted[0] += format("=={}{}", release, std::ranges::count(release, '.') == 1 ? ".*" : "");
    auto found = find(wanted);
    // A release or a Python that is older than the newest GPUs shows that the machine has none of
    // those.
    if (targets_.size() > 2 && (!found || contains(wanted[0], "==")) &&
        (!found || !found->moved_pins.empty() || is_compiled(*found))) {
      const Target newest = targets_.back();
      targets_.pop_back();
      if (!values_.driver()) {
        for (Target& target : targets_)
          target.driver = DriverInfo::of(*rules::branch_of(kCautiousBranch));
      }
      if (auto kept = find(wanted); kept && kept->moved_pins.empty()) return kept;
      targets_.push_back(newest);
      for (Target& target : targets_) target.driver = newest.driver;
    }
    if (found && (release.empty() || !is_compiled(*found))) return found;
    if (auto newest = found ? find(packages_) : std::nullopt)
      return is_compiled(*newest) ? found : newest;
    return release.empty() ? std::nullopt : find(packages_);
  }

  std::string audience(const pick::Pick& found) const {
    const auto label = [](const Target& target) {
      return std::string(rules::find_architecture(target.gpu.cc)->name);
    };
    std::string text =
        values_.gpu() ? targets_[0].gpu.label()
        : targets_.size() == 1
            ? label(targets_[0]) + " GPUs"
            : format("GPUs from {} to {}", label(targets_.front()), label(targets_.back()));
    const auto floor = std::max(
        found.min_driver, std::to_string(rules::first_branch_for(targets_.back().gpu).number));
    text += values_.driver() ? " with " + targets_[0].driver.label()
                             : format(" with driver {} or later", floor.substr(0, 3));
    return values_.gpu() && is_compiled(found) ? text + ", which runs from PTX" : text;
  }

 private:
  // What was read goes before what is documented, and the cautious driver before the newest.
  std::optional<pick::Pick> find(const std::vector<std::string>& wanted) const {
    project::Project project;
    for (const std::string& text : wanted) {
      if (!python::add_requirement(project.asked, text)) return std::nullopt;
    }
    std::vector<Target> targets = targets_;
    for (int round = 0; round < (values_.driver() ? 1 : 2); ++round) {
      std::optional<pick::Pick> best;
      for (const bool pypi_only : {true, false}) {
        pick::Pick found = pick::pick(
            values_.catalog(), project, targets,
            {.interpreter = interpreter_, .pypi_only = pypi_only, .alternatives = false});
        if (found.answer == pick::Answer::found && !found.packages.empty() &&
            (!best || found.moved_pins.size() < best->moved_pins.size()))
          best = std::move(found);
        if (best && best->moved_pins.empty()) break;
      }
      if (best) return best;
      for (Target& target : targets) target.driver = rules::newest_driver_for(target.gpu);
    }
    return std::nullopt;
  }

  LogValues& values_;
  catalog::Interpreter interpreter_;
  std::vector<Target> targets_;
  std::vector<std::string> packages_;
};

// The oldest release of the log's package that has a file for the CUDA in its tag: cuda128.
std::vector<Action> release_with_build(const std::string& package, LogValues& values) {
  const auto& builds = values.catalog().builds_of(package, catalog::Platform::linux_x86_64);
  for (auto it = builds.rbegin(); it != builds.rend() && values.get("cuda_tag"); ++it) {
    const catalog::Build* build = *it;
    if (build->facts && std::ranges::any_of(build->facts().files, [&](const PlacedFile& file) {
          return contains(file.facts->name, format("cuda{}.", values.value("cuda_tag")));
        }))
      return {action::Install{{"--upgrade", format("{}>={}", build->name, build->version)}}};
  }
  return {};
}

// The CUDA of the log's torch: that of its tag, or else that of PyPI's build.
std::optional<Version> cuda_of_torch(LogValues& values) {
  if (const auto stated = Version::parse(values.value("torch_cuda"))) return stated;
  const std::string release = values.value("torch_release");
  for (const catalog::Build* build :
       values.catalog().builds_of("torch", catalog::Platform::linux_x86_64)) {
    if (build->same_as_on_pypi && build->plain_version() == release) return build->cuda();
  }
  return Version::parse(values.value("cuda"));
}

// The newest torch for a toolkit's major that asks no more of the driver than the toolkit does.
std::vector<Action> torch_for_toolkit(const std::string& toolkit, LogValues& values) {
  const auto cuda = Version::parse(toolkit);
  const catalog::Interpreter interpreter = interpreter_in(values);
  for (const catalog::Build* build : values.catalog().builds_of("torch", interpreter.platform)) {
    const auto own = build->cuda();
    if (cuda && own && own->major == cuda->major && own <= cuda &&
        build->has_wheel_for(interpreter))
      return install_releases("pick-newest", {"torch==" + build->version}, values);
  }
  return {};
}

std::vector<Action> prebuilt_extension(const std::string& package, LogValues& values) {
  const bool is_for_jetson = package == rules::kTorchForJetson;
  const auto install = remedy::install_prebuilt(
      {.package = package,
       .torch = values.value("torch_release"),
       .cuda =
           is_for_jetson ? Version::parse(values.value("version.jetpack")) : cuda_of_torch(values),
       .python = values.get("python") ? std::optional(interpreter_in(values).python) : std::nullopt,
       .platform =
           is_for_jetson ? catalog::Platform::linux_aarch64 : interpreter_in(values).platform,
       .near = values.value("version." + package)});
  return install ? std::vector<Action>{*install} : std::vector<Action>();
}

}  // namespace

std::vector<Action> install_releases(std::string_view how, const std::vector<std::string>& packages,
                                     LogValues& values) {
  if (how == "with-build") return release_with_build(packages.at(0), values);
  if (how == "prebuilt") return prebuilt_extension(packages.at(0), values);
  if (how == "build")
    return remedy::build_again(
        packages.at(0), values.value("version." + packages[0]),
        values.gpu() ? std::optional(values.gpu().value().cc) : std::nullopt);
  if (how == "for-toolkit") return torch_for_toolkit(packages.at(0), values);
  if (values.get("is_jetson")) return {};
  ReleaseChooser chooser(packages, values, how == "pick-for-old-gpus");
  const auto found = chooser.choose(how != "pick-newest");
  if (!found) return {};
  const pick::Picked& first = found->packages[0];
  const std::string present = values.value("version." + packages[0]);
  const bool is_same_release =
      !present.empty() && present.substr(0, present.find('+')) == first.version;
  // A companion may make it move, so it is judged alone.
  const auto alone =
      how == "replace" || how == "pick-newest" || present.empty() || present.ends_with("+cpu")
          ? std::nullopt
          : ReleaseChooser({packages[0]}, values, how == "pick-for-old-gpus", false).choose(true);
  if (alone && alone->moved_pins.empty() && present.starts_with(alone->packages[0].version) &&
      (contains(present, "+") || alone->packages[0].tag.empty()))
    return {};
  values.set("picked_for", chooser.audience(*found));
  if (!values.gpu()) values.set("guessed_gpu", "yes");
  std::vector<Action> actions = found->command;
  std::vector<std::string>& words = std::get<action::Install>(actions[0]).arguments;
  const size_t pin = words[0].find("==");
  // With an upper limit, pip takes an earlier release if that is the last for its Python.
  if (!values.get("python") && words.size() == 1 && how == "pick-newest" &&
      pin != std::string::npos) {
    words[0][pin] = '<';
  } else if (!values.get("python")) {
    values.set("guessed_python", interpreter_in(values).python_text());
  }
  // To pip, 2.8.0+cpu is 2.8.0.
  if (first.tag.empty() && (how == "replace" || is_same_release) && packages[0] == "torch")
    words.emplace_back("--force-reinstall");
  if (found->then) std::ranges::copy(found->then->actions, std::back_inserter(actions));
  return actions;
}

}  // namespace cuvet::explain
