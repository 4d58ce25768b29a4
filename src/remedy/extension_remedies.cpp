#include "remedy/extension_remedies.hpp"

#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"

namespace cuvet::remedy {

std::vector<std::string> arguments_for(const std::string& package,
                                       const rules::PrebuiltWheel& wheel) {
  if (wheel.how == "wheel") return {wheel.address};
  const std::string name = package == rules::kTorchForJetson ? "torch" : package;
  return {wheel.version.empty() ? name : format("{}=={}", name, wheel.version), "--only-binary",
          name,
          wheel.how == "find-links" ? "--find-links"
          : wheel.how == "index"    ? "--index-url"
                                    : "--extra-index-url",
          wheel.address};
}

std::optional<action::Install> install_prebuilt(const rules::WheelQuery& query) {
  const auto wheel = rules::find_prebuilt(query);
  if (!wheel) return std::nullopt;
  action::Install install{arguments_for(query.package, *wheel)};
  install.arguments.insert(install.arguments.end(), {"--force-reinstall", "--no-cache-dir"});
  // Otherwise pip would install torch again too, in PyPI's newest release.
  if (const auto* known = rules::find_extension(query.package);
      known != nullptr && known->needs_torch)
    install.arguments.emplace_back("--no-deps");
  return install;
}

std::vector<Action> build_settings(const rules::Extension& extension,
                                   const std::vector<Capability>& gpus) {
  const auto list_of = [&](const auto& word_for) {
    std::vector<std::string> words;
    for (const Capability cc : std::set(gpus.begin(), gpus.end())) {
      if (std::ranges::count(words, word_for(cc)) == 0) words.push_back(word_for(cc));
    }
    return join(words, ";");
  };
  std::vector<Action> actions;
  for (const std::string_view setting : extension.build_variables) {
    std::string value(setting.substr(setting.find('=') + 1));
    if (!gpus.empty()) {
      value = with_values(
          value,
          {{"cc", list_of([](Capability cc) { return cc.str(); })},
           {"digits", list_of([](Capability cc) { return std::to_string(cc.number()); })},
           {"family", list_of([](Capability cc) { return std::to_string(cc.major * 10); })}});
    } else if (contains(value, "{")) {
      value = contains(value, " ") ? value.substr(0, value.rfind(' ')) : "";
    }
    if (!value.empty())
      actions.emplace_back(
          action::SetVariable{std::string(setting.substr(0, setting.find('='))), value});
  }
  return actions;
}

action::RunLine limit_jobs(const rules::Extension& extension) {
  return {format(
      R"sh(export MAX_JOBS=$(awk -v n="$(nproc)" '/MemAvailable/ {{j = int($2 / {}); print (j < 1 ? 1 : j < n ? j : n)}}' /proc/meminfo))sh",
      extension.job_bytes / 1024)};
}

std::vector<Action> build_again(const std::string& package, const std::string& version,
                                std::optional<Capability> gpu) {
  const rules::Extension* extension = rules::find_extension(package);
  if (extension == nullptr || extension->built_from.empty()) return {};
  std::vector<Action> actions =
      build_settings(*extension, gpu ? std::vector{*gpu} : std::vector<Capability>());
  const bool is_from_pypi = extension->built_from == package;
  action::Install install{{is_from_pypi && !version.empty()
                               ? format("{}=={}", package, version.substr(0, version.find('+')))
                               : extension->built_from,
                           "--no-cache-dir", "--force-reinstall", "--no-deps"}};
  if (extension->needs_torch) install.arguments.emplace_back("--no-build-isolation");
  actions.emplace_back(std::move(install));
  return actions;
}

}  // namespace cuvet::remedy
