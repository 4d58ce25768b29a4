#include "app/python_environment.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "machine/build_tools.hpp"
#include "model/tree.hpp"
#include "platform/file.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"

namespace cuvet::app {
namespace {

bool exists(const std::string& path) { return platform::find_status(path).has_value(); }

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

// `version` is "3.11", or "3.*" for any.
std::vector<std::string> sites_under(const std::string& prefix, const std::string& version) {
  std::vector<std::string> sites;
  const auto add = [&](const std::string& folder, const char* leaf) {
    if (exists(folder + leaf) && !platform::link_target(folder)) sites.push_back(folder + leaf);
  };
  for (const char* lib : {"/lib", "/lib64", "/local/lib"}) {
    if (!exists(prefix + lib) || (platform::link_target(prefix + lib) && !sites.empty())) continue;
    for (const platform::FolderEntry& entry : platform::list_folder(prefix + lib)) {
      if (entry.name != "python3" && !wildcards_match("python" + version, entry.name)) continue;
      for (const char* leaf : {"/site-packages", "/dist-packages"})
        add(format("{}{}/{}", prefix, lib, entry.name), leaf);
    }
  }
  if (sites.empty()) add(prefix + "/Lib", "/site-packages");
  std::ranges::sort(sites);
  return sites;
}

std::string interpreter_under(const std::string& prefix, const std::string& version) {
  const std::string exact = "/bin/python" + version;
  const bool is_own = exists(prefix + "/pyvenv.cfg") || exists(prefix + "/conda-meta");
  for (const std::string& name :
       {is_own ? "/bin/python" : exact, exact, std::string("/bin/python3"),
        std::string("/Scripts/python.exe"), std::string("/python.exe")}) {
    if (exists(prefix + name)) return platform::usual_path(prefix + name);
  }
  return "";
}

std::optional<PythonEnvironment> environment_at(const std::string& prefix,
                                                const std::string& version) try {
  const std::vector<std::string> sites = sites_under(prefix, version);
  const bool is_conda = exists(prefix + "/conda-meta");
  const auto settings = platform::read_small_file(prefix + "/pyvenv.cfg");
  if (sites.empty() && !is_conda) return std::nullopt;
  PythonEnvironment found{
      platform::usual_path(prefix),
      {prefix},
      {.conda = machine::find_conda().value_or(machine::CondaProgram{"conda", ""}).name}};
  if (is_conda) found.setting.conda_prefix = found.prefix;
  if (const std::string python = interpreter_under(prefix, version); !python.empty())
    found.setting.python = {python};
  // The prefix of a system's Python holds everything else on the system too.
  if (!settings && !is_conda) {
    found.folders = sites;
    if (const auto home = platform::environment_variable("HOME"); home && !contains(version, "*"))
      std::ranges::copy(sites_under(*home + "/.local", version), std::back_inserter(found.folders));
  }
  const bool has_pip =
      std::ranges::any_of(sites, [](const std::string& site) { return exists(site + "/pip"); });
  found.setting.uses_uv = !has_pip && (contains(settings.value_or(""), "\nuv = ") ||
                                       !platform::programs_on_path("uv").empty());
  for (std::string& folder : found.folders) folder = platform::usual_path(folder);
  return found;
} catch (const std::system_error&) {
  return std::nullopt;
}

// "3.11" from the name of a folder or of an interpreter, or from where its links lead.
std::string version_in(std::string path) {
  for (int links = 0; links < 8; ++links) {
    const std::string_view name = base_name(path);
    if (name.starts_with("python3.") && name.size() > 8 && is_digit(name[8]))
      return std::string(name.substr(6));
    const auto target = platform::link_target(path);
    if (!target) break;
    path = target->starts_with('/') ? *target : parent_of(path) + "/" + *target;
  }
  return "3.*";
}

}  // namespace

std::optional<PythonEnvironment> find_environment(const std::string& path) {
  const auto status = platform::find_status(path);
  if (!status) return std::nullopt;
  std::string place = "/" + normal_path(platform::absolute_path(platform::with_slashes(path)));
  if (const size_t at = (place + "/").find("-packages/"); at != std::string::npos) {
    const std::string above = parent_of(place.substr(0, at));
    if (lower(base_name(above)) == "lib") return environment_at(parent_of(above), "3.*");
    const std::string prefix = parent_of(parent_of(above));
    // What lies in /usr/local or ~/.local belongs to the system's interpreter.
    const bool is_addition =
        prefix.ends_with("local") && !exists(prefix + "/bin/" + std::string(base_name(above)));
    return environment_at(is_addition ? "/usr" : prefix, version_in(above));
  }
  if (status->kind == platform::PathKind::folder) return environment_at(place, "3.*");
  const std::string folder = parent_of(place);
  const bool is_in_bin = folder.ends_with("/bin") || folder.ends_with("/Scripts");
  const std::string prefix = is_in_bin ? parent_of(folder) : folder;
  const bool is_own = exists(prefix + "/pyvenv.cfg") || exists(prefix + "/conda-meta");
  if (!is_own && !base_name(place).starts_with("python")) return std::nullopt;
  return environment_at(prefix.empty() ? "/usr" : prefix, is_own ? "3.*" : version_in(place));
}

std::optional<PythonEnvironment> active_environment() {
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const std::string prefix = platform::environment_variable(name).value_or("");
    if (auto found = prefix.empty() ? std::nullopt : find_environment(prefix)) return found;
  }
  if (auto found = find_environment(".venv")) return found;
  for (const char* name : {"python", "python3"}) {
    const std::vector<std::string> programs = platform::programs_on_path(name);
    if (programs.empty()) continue;
    if (auto found = find_environment(programs[0])) return found;
    // It is a launcher, as pyenv's is. With these flags, no installed package's code runs.
    const platform::ChildResult asked =
        platform::run_program({programs[0], "-I", "-S", "-c", "import sys; print(sys.executable)"},
                              std::chrono::seconds(5));
    if (asked.ok()) return find_environment(std::string(trim(asked.output)));
  }
  return std::nullopt;
}

}  // namespace cuvet::app
