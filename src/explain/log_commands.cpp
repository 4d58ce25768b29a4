#include "explain/log_commands.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "explain/log_releases.hpp"
#include "remedy/toolkit_install.hpp"
#include "rules/library_packages.hpp"
#include "rules/tables.hpp"

namespace cuvet::explain {
namespace {

using Actions = std::vector<Action>;

// All the libraries of NVIDIA's that the log lacks, from their wheels or from conda-forge.
Actions install_libraries(Installer installer, LogValues& values) {
  using Base = action::AddLibraryFolders::Base;
  const std::string major_text = values.get("library_cuda").value_or(values.value("cuda_major"));
  const auto major =
      Version::parse(major_text.empty() ? "12" : major_text).value_or(Version()).major;
  action::Install install{.installer = installer};
  action::AddLibraryFolders folders{{}, Base::site_packages};
  if (installer == Installer::conda) {
    install.arguments = {"-c", "conda-forge"};
    folders = {{"lib"}, Base::conda_prefix};
  }
  const std::string libraries = values.value("libraries");
  for (const std::string_view name : split_any(libraries, " ")) {
    if (rules::find_cuda_library(name) == nullptr) continue;
    const rules::LibraryPackages packages = rules::packages_with(
        std::string(name),
        major_text.empty() && installer == Installer::conda ? std::nullopt : std::optional(major),
        Version::parse(values.value("driver_cuda")));
    if (installer == Installer::conda) {
      for (const std::string& each : packages.conda) {
        const std::string stem = each.substr(0, each.find('=')) + "=";
        if (std::ranges::none_of(install.arguments,
                                 [&](const std::string& other) { return other.starts_with(stem); }))
          add_distinct(install.arguments, each);
      }
      continue;
    }
    if (packages.wheel.empty()) return {};
    add_distinct(install.arguments, packages.wheel + packages.wheel_version);
    add_distinct(folders.folders, packages.folder);
  }
  if (install.arguments.size() <= (installer == Installer::conda ? 2 : 0)) return {};
  // On Windows, an active conda environment has its DLLs on PATH.
  if (installer == Installer::conda && values.setting().shell == Shell::powershell)
    return {install};
  return {install, folders};
}

// A step of the form "@name words" is one that cuvet works out.
Actions worked_out(std::string_view name, const std::vector<std::string>& words,
                   LogValues& values) {
  if (name == "@libraries")
    return install_libraries(words.at(0) == "conda" ? Installer::conda : Installer::pip, values);
  if (name == "@wheel-folders")
    return {action::AddLibraryFolders{words, action::AddLibraryFolders::Base::site_packages}};
  if (name == "@toolkit") {
    const auto version = Version::parse(words.at(0));
    return version ? remedy::install_toolkit(*version, values.setting()) : Actions();
  }
  return install_releases(name.substr(1), words, values);
}

Actions step_of(std::string_view step, LogValues& values) {
  std::vector<std::string> words;
  for (const std::string_view word : split_any(step, " ")) {
    const auto text = values.filled(word);
    if (!text) return {};
    words.push_back(*text);
  }
  const auto after = [&](ptrdiff_t count) {
    return std::vector(words.begin() + count, words.end());
  };
  const bool needs_python =
      step.starts_with("pip ") || (step.starts_with('@') && !step.starts_with("@toolkit"));
  if (needs_python && values.get("is_other_language")) return {};
  if (step.starts_with("python -m ") && !contains(step, "$(") && !values.setting().python.empty()) {
    action::Run run{values.setting().python};
    std::ranges::copy(after(1), std::back_inserter(run.words));
    return {run};
  }
  if (step.starts_with('@')) return worked_out(words[0], after(1), values);
  if (step.starts_with("pip install ")) return {action::Install{after(2)}};
  if (step.starts_with("pip uninstall ")) return {action::Uninstall{after(2)}};
  if (step.starts_with("conda install ")) return {action::Install{after(2), Installer::conda}};
  if (step.starts_with("unset ")) return {action::UnsetVariables{after(1)}};
  if (step.starts_with("set ")) return {action::SetVariable{words.at(1), join(after(2), " ")}};
  return {action::RunLine{values.filled(step, true).value()}};
}

}  // namespace

std::optional<std::vector<Action>> actions_of(std::string_view command, LogValues& values) {
  constexpr std::string_view kThen = " && ";
  if (command.empty()) return Actions{action::RunLine{}};
  Actions actions;
  for (size_t at = 0; at < command.size();) {
    const size_t end = std::min(command.find(kThen, at), command.size());
    Actions step = step_of(command.substr(at, end - at), values);
    if (step.empty()) return std::nullopt;
    std::ranges::move(step, std::back_inserter(actions));
    at = end + kThen.size();
  }
  return actions;
}

}  // namespace cuvet::explain
