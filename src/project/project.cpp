#include "project/project.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/decode.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "extract/extract.hpp"
#include "platform/file.hpp"
#include "platform/fs_path.hpp"
#include "platform/paths.hpp"
#include "source/contents.hpp"

namespace cuvet::project {
namespace {

constexpr uint64_t kMaxListBytes = 4 * kMiB;
constexpr uint64_t kMaxLockBytes = 64 * kMiB;
constexpr size_t kMostFiles = 100;

bool is_kind(const std::string& path, platform::PathKind kind) {
  const auto status = platform::find_status(path);
  return status && status->kind == kind;
}
bool is_file(const std::string& path) { return is_kind(path, platform::PathKind::file); }

bool is_lock_name(std::string_view path) {
  const std::string name = lower(base_name(path));
  return name.ends_with("uv.lock") || name.ends_with("poetry.lock") ||
         (name.starts_with("pylock") && name.ends_with(".toml"));
}

// The path of `other`, as the file `path` names it.
std::string beside(const std::string& path, const std::string& other) {
  const std::string full = (platform::fs_path(path).parent_path() / platform::fs_path(other))
                               .lexically_normal()
                               .generic_string();
  return full == "-"                              ? "./-"
         : full.size() > 1 && full.ends_with('/') ? full.substr(0, full.size() - 1)
                                                  : full;
}

// pip takes a word for a path only if it looks like one.
std::string as_path(const std::string& path) {
  return path.starts_with('.') || path.starts_with('/') || contains(path, ":") ? path : "./" + path;
}

std::string read_text(const std::string& path) {
  std::string text = decode_saved_text(
      platform::read_input(path, is_lock_name(path) ? kMaxLockBytes : kMaxListBytes,
                           path == "-" ? "the standard input" : path));
  if (text.find('\0') != std::string::npos) throw MalformedInput("it is not text");
  return text;
}

auto reading(const std::string& path, const auto& read) try {
  return read();
} catch (const MalformedInput& error) {
  throw UsageError(format("cannot read the requirements in {}: {}", path, error.what()));
}

// Returns the arguments of "pip install ...", however pip is started, or else the words themselves.
std::vector<std::string> without_pip_command(std::vector<std::string> words) {
  if (!words.empty() && contains(words[0], " install ")) {
    const std::vector<std::string> first = python::split_words(words[0]);
    words.insert(words.erase(words.begin()), first.begin(), first.end());
  }
  const auto verb = std::ranges::find(words, "install");
  if (verb != words.end() && verb != words.begin() && verb - words.begin() <= 4 &&
      contains(*std::prev(verb), "pip"))
    words.erase(words.begin(), std::next(verb));
  return words;
}

class ProjectReader {
 public:
  explicit ProjectReader(const python::Features& features) { project_.features = features; }

  Project read(const std::vector<std::string>& typed, const std::vector<std::string>& files) {
    for (const std::string& path : files) add_named_file(path);
    const std::vector<std::string> words = without_pip_command(typed);
    std::vector<std::string> arguments;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i];
      // After one of pip's options comes its value, or a word that pip would read in its own way.
      const bool is_for_pip = i > 0 && words[i - 1].starts_with('-') &&
                              !contains(words[i - 1], "=") && words[i - 1] != "-";
      // A folder that happens to have a package's name does not stand for that package.
      const bool is_project =
          is_kind(word, platform::PathKind::folder) &&
          (word.find_first_of("./\\") != std::string::npos || requirements_of_folder(word));
      const bool is_list = platform::find_status(word)
                               ? !is_kind(word, platform::PathKind::folder)
                               : word == "-" || word.ends_with(".txt") || word.ends_with(".toml") ||
                                     word.ends_with(".lock");
      if (!is_for_pip && is_project) {
        add_folder(word);
      } else if (!is_for_pip && is_list && !word.ends_with(".whl") && !word.ends_with(".tar.gz")) {
        add_named_file(word);
      } else {
        arguments.push_back(word);
      }
    }
    try {
      project_.typed = python::read_pip_arguments(arguments);
    } catch (const MalformedInput& error) {
      throw UsageError(error.what());
    }
    for (const std::string& path : std::exchange(project_.typed.included, {})) add_named_file(path);
    add_requirements("", project_.typed, false);
    if (!has_features_ && !(project_.features.extras.empty() && project_.features.groups.empty()))
      throw UsageError("--extra and --group are for a pyproject.toml or a lock file");
    if (project_.lock &&
        (named_ > 1 || !project_.typed.requirements.empty() || !project_.typed.direct.empty()))
      drop_the_lock();
    return std::move(project_);
  }

  Project read_within(const std::string& path, const std::string& text) {
    project_.files = {path};
    project_.for_pip = project_.for_uv = std::nullopt;
    reading(path, [&] {
      add_requirements(path, with_paths_from(path, python::read_requirements(text)), false);
    });
    return std::move(project_);
  }

 private:
  void drop_the_lock() {
    if (!lock_has_a_project_)
      throw UsageError(format("{} is judged as it stands, so name it alone", project_.lock_file));
    project_.lock.reset();
  }

  void keep(std::optional<std::vector<std::string>>& command,
            const std::vector<std::string>& words) {
    if (command) std::ranges::copy(words, std::back_inserter(*command));
  }

  void add_folder(const std::string& folder) {
    const auto file = requirements_of_folder(folder);
    if (!file) {
      throw UsageError(format(
          "{} has no requirements.txt, lock file or pyproject.toml that lists its dependencies{}",
          folder,
          is_file(folder + "/setup.py")
              ? ", and cuvet runs no setup.py; name the file or the packages"
              : ""));
    }
    add_named_file(*file);
  }

  void add_named_file(const std::string& path) {
    ++named_;
    reading(path, [&] {
      const std::string text = read_text(path);
      project_.files.push_back(path);
      if (auto lock = is_lock_name(path) ? python::read_lock(text) : python::read_pip_list(text))
        return add_lock(path, std::move(*lock));
      if (lower(path).ends_with(".toml")) return add_pyproject(path, text);
      if (platform::names_an_open_stream(path)) project_.for_pip = project_.for_uv = std::nullopt;
      keep(project_.for_pip, {"-r", path});
      keep(project_.for_uv, {"-r", path});
      is_new(path, false);
      add_requirements(path, python::read_requirements(text), false);
    });
  }

  // The pyproject.toml beside a lock says what may change if the lock does not run.
  void add_lock(const std::string& path, python::Lock lock) {
    has_features_ = true;
    const std::string pyproject = beside(path, "pyproject.toml");
    lock_has_a_project_ =
        (lock.kind == python::Lock::Kind::uv || lock.kind == python::Lock::Kind::poetry) &&
        is_file(pyproject);
    try {
      if (lock_has_a_project_) add_pyproject(pyproject, read_text(pyproject));
    } catch (const MalformedInput&) {  // The lock can be judged without it.
      lock_has_a_project_ = false;
    }
    if (!lock_has_a_project_) project_.for_pip = project_.for_uv = std::nullopt;
    if (lock.kind == python::Lock::Kind::uv) project_.uv_folder = beside(path, ".");
    if (!lock.requires_python.empty()) project_.requires_python = lock.requires_python;
    project_.lock = std::move(lock);
    project_.lock_file = path;
  }

  void add_pyproject(const std::string& path, const std::string& text) {
    python::Pyproject own = python::read_pyproject(text, project_.features);
    if (!own.lists_dependencies)
      throw MalformedInput(
          "it has no list at project.dependencies; if they are dynamic, give their file");
    has_features_ = true;
    project_.requires_python = own.requires_python;
    const std::string folder = beside(path, ".");
    if (own.uses_uv) project_.uv_folder = folder;
    const bool has_sources = !own.asked.indexes.empty() || !own.asked.direct.empty();
    const python::Features& features = project_.features;
    if (!own.is_installable || has_sources || base_name(path) != "pyproject.toml")
      project_.for_pip.reset();
    keep(project_.for_pip,
         {as_path(folder) +
          (features.extras.empty() ? "" : format("[{}]", join(features.extras, ",")))});
    // uv would have to build a project to learn its dynamic or Poetry's dependencies.
    if (!contains(text, "[project]") || !own.asked.included.empty() ||
        base_name(path) != "pyproject.toml" || contains(text, "[tool.poetry.")) {
      project_.for_uv = project_.for_pip;
    } else {
      keep(project_.for_uv, {"-r", path});
      for (const std::string& extra : features.extras) keep(project_.for_uv, {"--extra", extra});
    }
    for (const std::string& group : features.groups) {
      for (auto* command : {&project_.for_pip, &project_.for_uv})
        keep(*command, {"--group", folder == "." ? group : format("{}:{}", path, group)});
    }
    add_requirements(path, with_paths_from(path, std::move(own.asked)), false);
  }

  static python::Requirements with_paths_from(const std::string& path, python::Requirements asked) {
    for (python::Direct& direct : asked.direct) {
      if (direct.is_local() && !direct.address.starts_with("file:"))
        direct.words.back() = direct.address = as_path(beside(path, direct.address));
    }
    return asked;
  }

  bool is_new(const std::string& path, bool constrains) {
    if (seen_.size() > kMostFiles)
      throw UsageError(format("{} is one of more than {} files of requirements", path, kMostFiles));
    return path == "-" || seen_.emplace(platform::status_of(path).id, constrains).second;
  }

  void add_requirements(const std::string& path, python::Requirements own, bool constrains) {
    for (python::Line& line : own.lines) line.file = path;
    if (constrains) own.constraints = std::exchange(own.requirements, {});
    // pip looks for a folder of wheels beside the file first.
    for (python::IndexOption& index : own.indexes) {
      if (index.flag == "--find-links" && !path.empty() &&
          platform::find_status(beside(path, index.address)))
        index.address = as_path(beside(path, index.address));
    }
    const std::vector<std::string> included = std::exchange(own.included, {});
    const std::vector<std::string> limits = own.constraint_files;
    for (std::string& file : own.constraint_files) file = beside(path, file);
    project_.asked.append(own);
    for (const std::string& other : included) add_included(path, other, constrains);
    for (const std::string& other : limits) add_included(path, other, true);
    for (const python::Direct& direct : own.direct) add_needs_of_folder(direct, path);
  }

  void add_included(const std::string& path, const std::string& other, bool constrains) {
    const std::string full = beside(path, other);
    if (!is_file(full))
      throw UsageError(format("{} includes {}, which is no file here",
                              path.empty() ? "the command" : path, other));
    if (!is_new(full, constrains)) return;
    project_.files.push_back(full);
    add_requirements(full,
                     reading(full, [&] { return python::read_requirements(read_text(full)); }),
                     constrains);
  }

  // A local package is never built, but its pyproject.toml may tell what it requires.
  void add_needs_of_folder(const python::Direct& direct, const std::string& named_in) {
    const std::string path = beside(path_of_address(direct.address) + "/", "pyproject.toml");
    if (!direct.is_local() || !is_file(path) || !is_new(path, false) || path == named_in) return;
    try {
      python::Requirements own = python::read_pyproject(read_text(path), {direct.extras}).asked;
      own.groups.clear();
      own.indexes.clear();
      add_requirements(path, with_paths_from(path, std::move(own)), false);
    } catch (const MalformedInput&) {  // It is then named as unread, like any source.
    }
  }

  Project project_;
  size_t named_ = 0;
  bool has_features_ = false;
  bool lock_has_a_project_ = false;
  std::set<std::pair<platform::FileId, bool>> seen_;
};

}  // namespace

std::vector<python::Locked> Project::locked_packages(const python::Interpreter& interpreter) const {
  auto packages =
      reading(lock_file, [&] { return lock.value().packages_for(interpreter, features); });
  for (python::Locked& each : packages) {
    if (!each.address.empty() && !contains(each.address, "://"))
      each.address = beside(lock_file, each.address);
  }
  return packages;
}

void Project::narrow_to(const python::Interpreter& interpreter) {
  const auto is_ruled_out = [&](const auto& each) { return !interpreter.holds(each.marker); };
  for (python::Requirements* own : {&asked, &typed}) {
    std::erase_if(own->direct, is_ruled_out);
    std::erase_if(own->indexes, is_ruled_out);
    for (auto* list : {&own->requirements, &own->constraints, &own->overrides}) {
      std::erase_if(*list, is_ruled_out);
      for (python::Requirement& each : *list) each.marker.clear();
    }
    std::erase_if(own->requirements, [&](const python::Requirement& each) {
      return std::ranges::count(asked.direct, each.name, &python::Direct::name) > 0;
    });
  }
  // A lock with no project beside it is a list of pins.
  if (!lock || !asked.requirements.empty() || !asked.direct.empty()) return;
  for (const python::Locked& each : locked_packages(interpreter)) {
    if (!each.wheel.version.empty()) python::add_requirement(asked, each.pin());
  }
}

Project read_project(const std::vector<std::string>& words, const std::vector<std::string>& files,
                     const python::Features& features) {
  return ProjectReader(features).read(words, files);
}

Project read_requirements_within(const std::string& path, const std::string& text) {
  return ProjectReader({}).read_within(path, text);
}

std::optional<std::string> requirements_of_folder(const std::string& folder) {
  for (const char* name :
       {"uv.lock", "pylock.toml", "poetry.lock", "pyproject.toml", "requirements.txt"}) {
    const std::string path = beside(folder + "/", name);
    if (!is_file(path)) continue;
    try {
      if (!path.ends_with("pyproject.toml")) return path;
      const python::Pyproject own = python::read_pyproject(read_text(path));
      const bool is_empty =
          own.asked.requirements.empty() && own.asked.included.empty() && own.asked.direct.empty();
      if (own.lists_dependencies && (!is_empty || !is_file(beside(path, "requirements.txt"))))
        return path;
    } catch (const MalformedInput&) {  // Reading it in earnest then tells the cause.
      return path;
    }
  }
  return std::nullopt;
}

bool is_project_file(const std::string& path,
                     const std::function<bool(const std::string&)>& is_known) try {
  const std::string name = lower(base_name(path));
  const bool is_list = name.ends_with(".txt") || name.ends_with(".in") || name.ends_with(".lock");
  if (name == "pyproject.toml" || is_lock_name(name) || (is_list && contains(name, "requirements")))
    return true;
  std::string start;
  if (platform::read_start(path, 512, start).size > kMaxListBytes || name.ends_with(".toml") ||
      extract::is_binary(Bytes(start)) || source::is_archive(Bytes(start)))
    return false;
  const std::string text = read_text(path);
  try {
    return python::read_pip_list(text) ||
           std::ranges::any_of(
               python::read_requirements(text).requirements,
               [&](const python::Requirement& each) { return is_list || !each.specifier.empty(); });
  } catch (const MalformedInput&) {
    return (is_list || name.ends_with(".yml") || name.ends_with(".yaml")) &&
           std::ranges::any_of(split(text, '\n'), [&](std::string_view line) {
             const auto named = python::Requirement::parse(
                 line.substr(std::min(line.find_first_not_of("- \t"), line.size())));
             return named && (is_known(named->name) ||
                              (named->name.starts_with("py") && is_known(named->name.substr(2))));
           });
  }
} catch (const std::runtime_error&) {  // It is then judged as any other file is.
  return false;
}

std::string path_of_address(const std::string& address) {
  if (!address.starts_with("file:")) return address;
  std::string path;
  const std::string_view rest = std::string_view(address)
                                    .substr(0, address.find('#'))
                                    .substr(address.starts_with("file://") ? 7 : 5);
  for (size_t i = 0; i < rest.size(); ++i) {
    unsigned char byte = 0;
    const bool is_escape =
        rest[i] == '%' && i + 2 < rest.size() &&
        std::from_chars(&rest[i + 1], &rest[i + 1] + 2, byte, 16).ptr == &rest[i + 1] + 2;
    path += is_escape ? static_cast<char>(byte) : rest[i];
    i += is_escape ? 2 : 0;
  }
  return path;
}

}  // namespace cuvet::project
