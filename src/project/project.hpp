// Reads what a user names as a project: requirements, files of them, locks, folders and pip lines.
#pragma once

#include <functional>
#include <set>

#include "formats/python/lock.hpp"

namespace cuvet::project {

struct Project {
  python::Requirements asked;
  python::Requirements typed;  // the part of that which is not in a file
  python::Features features{};
  std::string requires_python{};
  std::vector<std::string> files{};  // that were read for it, the one that was named first

  // Arguments of an install command that stand for the files. They are unset where a command cannot
  // keep the files, and has to spell their requirements out.
  std::optional<std::vector<std::string>> for_pip = std::vector<std::string>();
  std::optional<std::vector<std::string>> for_uv = std::vector<std::string>();
  std::optional<std::string> uv_folder{};  // if it is a uv project

  // These packages are installed in another way, and so are left out of the resolution.
  std::set<std::string> provided{};
  std::map<std::string, std::string> from_conda{};  // the versions of those that conda installs
  bool follows_conda = false;  // It is the part of a conda environment that pip installs.

  std::optional<python::Lock> lock{};
  std::string lock_file{};

  // The lock's releases, with paths that start from the working folder. Throws UsageError.
  std::vector<python::Locked> locked_packages(const python::Interpreter& interpreter) const;
  // Drops what the markers rule out, and the requirements that an address or a source replaces.
  void narrow_to(const python::Interpreter& interpreter);
};

// `words` are requirements, paths, or pip's options; `files` are files whatever they are called.
// Throws UsageError or IoError.
Project read_project(const std::vector<std::string>& words, const std::vector<std::string>& files,
                     const python::Features& features);

// Reads requirements that stand within another file, as a pip section does. Throws UsageError.
Project read_requirements_within(const std::string& path, const std::string& text);

// The file that lists a folder's requirements, if it has one.
std::optional<std::string> requirements_of_folder(const std::string& folder);
// Goes by the file's name, or else by its text. `is_known` tells the packages whose names show that
// a list in some other form is one of packages, which then has to be refused.
bool is_project_file(const std::string& path,
                     const std::function<bool(const std::string&)>& is_known);
// The path that a file: address or a path stands for.
std::string path_of_address(const std::string& address);

}  // namespace cuvet::project
