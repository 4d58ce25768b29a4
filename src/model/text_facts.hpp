// What is kept of the text files that say where libraries are and who owns them.
#pragma once

#include <string>
#include <variant>
#include <vector>

namespace cuvet::inline model {

// A small file of settings, such as ld.so.conf, as it is.
struct PlainText {
  std::string text;
};

// A Python distribution's METADATA.
struct Metadata {
  std::string name;
  std::string version;
  std::vector<std::string> requirements;  // as written
};

// The files of a distribution that are no source code, from its RECORD.
struct FileList {
  std::vector<std::string> paths;
};

// An __init__.py.
struct PackageMark {};

using TextFacts = std::variant<std::monostate, PlainText, Metadata, FileList, PackageMark>;

}  // namespace cuvet::inline model
