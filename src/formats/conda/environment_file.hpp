// The files that describe a conda environment: environment.yml, a list of specs as
// `conda list --export` writes it, an @EXPLICIT list, pixi.lock and conda-lock.yml.
#pragma once

#include "formats/conda/packages.hpp"
#include "formats/python/lock.hpp"

namespace cuvet::conda {

struct EnvironmentFile {
  enum class Kind { specs, environment_yml, explicit_list, pixi_lock, conda_lock };
  Kind kind = Kind::specs;
  std::string name{};
  std::vector<std::string> channels{};
  bool only_these_channels = false;
  std::vector<Spec> specs{};
  std::string pip_section{};  // as a requirements file, in which each line keeps its number
  // A lock has these in place of the specs and the pip section.
  std::vector<Record> records{};
  std::vector<python::Locked> wheels{};
  std::vector<std::string> other_environments{};  // of a pixi.lock

  bool is_lock() const { return kind >= Kind::explicit_list; }
};

// Whether the text is plainly one of these, and no requirements file of pip's.
bool is_environment_file(std::string_view file_name, std::string_view text);
// `subdir` is the platform, as in "linux-64". `environment` chooses one of a pixi.lock. Throws
// MalformedInput.
EnvironmentFile read_environment_file(std::string_view file_name, std::string_view text,
                                      std::string_view subdir, const std::string& environment);

// Takes specs, or a whole line such as "conda install -c conda-forge openmm". Throws
// MalformedInput.
EnvironmentFile read_arguments(std::vector<std::string> words);
bool is_conda_line(const std::vector<std::string>& words);

}  // namespace cuvet::conda
