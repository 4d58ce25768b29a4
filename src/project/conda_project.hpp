// Reads what a user names as a conda environment: specs, a conda line, a file or a folder.
#pragma once

#include "formats/conda/environment_file.hpp"
#include "project/project.hpp"

namespace cuvet::project {

struct CondaProject {
  conda::EnvironmentFile file;
  std::string path{};  // empty where the packages were typed

  // What pip installs afterwards, if anything. `provided` has the GPU packages that conda has then
  // installed, by their names on PyPI. Throws UsageError.
  std::optional<Project> pip_part(const python::Interpreter& interpreter,
                                  std::map<std::string, std::string> provided) const;
};

// "linux-64"
const char* conda_subdir(python::Platform platform);

// The path itself if it is such a file, or that file in a folder. A folder's files for pip go
// first, unless conda was asked for.
std::optional<std::string> conda_file_at(const std::string& path, bool is_for_conda = false);

// Returns nothing if the words are for pip. Throws UsageError or IoError.
std::optional<CondaProject> read_conda_project(const std::vector<std::string>& words,
                                               bool is_for_conda, python::Platform platform,
                                               const python::Features& features);

}  // namespace cuvet::project
