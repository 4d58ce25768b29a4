// How conda names packages: specs, which ask for one, and records, which are exact builds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cuvet::conda {

// cuvet reads only the name. The rest goes to conda as it was written.
struct Spec {
  std::string text;  // "conda-forge::openmm>=8.1"
  std::string name;
  size_t line = 0;  // in its file

  static std::optional<Spec> parse(std::string_view text, size_t line = 0);
  bool is_bare() const { return text.ends_with(name); }
  // It keeps its channel, and takes any version and build.
  Spec loosened() const;
};

struct Record {
  std::string name;
  std::string version;
  std::string build;
  std::string address{};
  std::string hash{};
  uint64_t size = 0;                                  // 0 where it is not known
  std::optional<std::vector<std::string>> depends{};  // by name; an explicit list has none
  std::vector<std::string> constrains{};  // the packages that it limits without requiring them

  // Takes the address of a .conda or .tar.bz2 file, which may end in # and its hash.
  static std::optional<Record> at(std::string_view address);
  std::string label() const { return name + " " + version; }
  // "openmm=8.1.2=py311h1234567_0"
  std::string exact_spec() const { return name + "=" + version + "=" + build; }
  std::string_view file_name() const;
  // The folder of its channel that it is in: "linux-64" or "noarch".
  std::string_view subdir() const;
  std::string_view channel() const;
  bool depends_on(std::string_view other) const;
  // Adds the package that a spec names to `depends`.
  void add_dependency(std::string_view spec);
  void add_constraint(std::string_view spec);
};

}  // namespace cuvet::conda
