#pragma once

#include <string>
#include <vector>

#include "model/inventory.hpp"

namespace cuvet::source {

struct DiskFile {
  std::string path;
  size_t argument = 0;  // which of the given paths it came from
  bool named = false;   // it is that path itself
  bool is_image_folder = false;
  uint64_t size = 0;
  std::optional<Problem> problem;
};

struct DiskFiles {
  std::vector<DiskFile> files;       // by argument, then by name; links to one file give one
  std::vector<std::string> records;  // the RECORD files of Python packages
};

// The files under `paths` that are worth reading. Throws IoError if one of `paths` cannot be
// opened.
DiskFiles find_files(const std::vector<std::string>& paths);

}  // namespace cuvet::source
