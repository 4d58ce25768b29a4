#include "project/conda_project.hpp"

#include <algorithm>

#include "base/decode.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "extract/extract.hpp"
#include "platform/file.hpp"
#include "platform/paths.hpp"
#include "source/contents.hpp"

namespace cuvet::project {
namespace {

constexpr uint64_t kMaxCondaFileBytes = 32 * kMiB;

std::string conda_text(const std::string& path) {
  return decode_saved_text(platform::read_input(path, kMaxCondaFileBytes));
}

bool is_conda_file(const std::string& path) try {
  std::string start;
  return platform::status_of(path).kind == platform::PathKind::file &&
         platform::read_start(path, 512, start).size <= kMaxCondaFileBytes &&
         !extract::is_binary(Bytes(start)) && !source::is_archive(Bytes(start)) &&
         conda::is_environment_file(base_name(path), conda_text(path));
} catch (const std::runtime_error&) {  // It is then judged as any other file is.
  return false;
}

}  // namespace

std::optional<Project> CondaProject::pip_part(const python::Interpreter& interpreter,
                                              std::map<std::string, std::string> provided) const {
  Project pip = read_requirements_within(path, file.pip_section);
  if (!file.wheels.empty()) {
    python::Lock lock{python::Lock::Kind::pip_list};
    for (const python::Locked& each : file.wheels)
      lock.entries.push_back({{each.wheel.name}, {each}});
    pip.lock = std::move(lock);
    pip.lock_file = path;
  }
  pip.narrow_to(interpreter);
  // pip keeps what conda has installed, unless a requirement rules that version out.
  for (const python::Requirement& each : pip.asked.requirements) {
    const auto own = provided.find(each.name);
    if (own != provided.end() && each.specifier.allows(own->second) == false) provided.erase(own);
  }
  std::erase_if(pip.asked.requirements,
                [&](const python::Requirement& each) { return provided.contains(each.name); });
  for (const auto& entry : provided) pip.provided.insert(entry.first);
  pip.from_conda = std::move(provided);
  pip.follows_conda = true;
  if (pip.asked.requirements.empty() && pip.asked.direct.empty()) return std::nullopt;
  return pip;
}

const char* conda_subdir(python::Platform platform) {
  return platform == python::Platform::windows_x86_64  ? "win-64"
         : platform == python::Platform::linux_aarch64 ? "linux-aarch64"
                                                       : "linux-64";
}

std::optional<std::string> conda_file_at(const std::string& path, bool is_for_conda) {
  const auto status = platform::find_status(path);
  if (!status || status->kind == platform::PathKind::other) return std::nullopt;
  if (status->kind == platform::PathKind::file)
    return is_for_conda || is_conda_file(path) ? std::optional(path) : std::nullopt;
  for (const char* name : {"pixi.lock", "conda-lock.yml", "environment.yml", "environment.yaml"}) {
    const std::string file =
        path == "." ? name : format("{}{}{}", path, path.ends_with('/') ? "" : "/", name);
    if (!is_conda_file(file)) continue;
    const auto for_pip = is_for_conda ? std::nullopt : requirements_of_folder(path);
    // Beside a pixi.lock, a pyproject.toml is pixi's own.
    if (!for_pip || (file.ends_with(".lock") && for_pip->ends_with("pyproject.toml"))) return file;
  }
  return std::nullopt;
}

std::optional<CondaProject> read_conda_project(const std::vector<std::string>& words,
                                               bool is_for_conda, python::Platform platform,
                                               const python::Features& features) {
  std::optional<std::string> path;
  for (size_t i = 0; i < words.size() && !path; ++i) {
    if (i == 0 || !words[i - 1].starts_with('-')) path = conda_file_at(words[i], is_for_conda);
  }
  if (!path && !is_for_conda && !conda::is_conda_line(words)) return std::nullopt;
  if (!path && !words.empty() && words[0].find_first_of("./") == 0)
    throw UsageError(format("there is no environment.yml or lock of conda's at {}", words[0]));
  if (path && words.size() > 1)
    throw UsageError(format("{} describes a whole environment, so name it alone", *path));
  if (!features.extras.empty() || features.groups.size() > (path ? 1 : 0))
    throw UsageError("conda has no extras, and --group names one environment of a pixi.lock");
  try {
    if (!path) return CondaProject{conda::read_arguments(words)};
    return CondaProject{
        conda::read_environment_file(base_name(*path), conda_text(*path), conda_subdir(platform),
                                     features.groups.empty() ? "" : features.groups[0]),
        *path};
  } catch (const MalformedInput& error) {
    throw UsageError(path ? format("cannot read the environment in {}: {}", *path, error.what())
                          : error.what());
  }
}

}  // namespace cuvet::project
