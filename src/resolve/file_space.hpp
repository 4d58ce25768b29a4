#pragma once

#include <map>

#include "extract/extract.hpp"
#include "model/program.hpp"
#include "platform/paths.hpp"

namespace cuvet::resolve {

// A path in one of the program's trees.
struct Spot {
  size_t tree = kDisk;
  std::string path;

  auto operator<=>(const Spot&) const = default;
};

// Looks files up as a loader would. The trees answer for all that was scanned, so saved facts do
// too. Anywhere else on disk this machine answers, and a binary there joins the program as a
// dependency.
class FileSpace {
 public:
  FileSpace(Program& program, const extract::Extractor& extractor)
      : program_(program), extractor_(extractor) {}

  // Where its links lead, with no slash in front; nothing if they loop.
  std::optional<std::string> real_path(const Spot& spot);
  // `any_case` is for Windows.
  Part* binary_at(const Spot& folder, const std::string& name, bool any_case);
  // Null unless the text there is of this kind.
  template <typename Text>
  const Text* text_at(const Spot& spot) {
    return std::get_if<Text>(any_text_at(spot));
  }
  // The names in a folder, sorted.
  const std::vector<std::string>& names_in(const Spot& folder);
  std::string shown(const Spot& spot) const;

 private:
  const TextFacts* any_text_at(const Spot& spot);
  Part* binary_at(const Spot& spot);
  Part* read_from_disk(const std::string& path, const std::string& real);

  Program& program_;
  const extract::Extractor& extractor_;
  std::map<Spot, Part*> binaries_;
  std::map<Spot, std::vector<std::string>> listings_;
  // Of the disk that was not scanned.
  std::map<std::string, std::optional<std::string>> links_;
  std::map<std::string, TextFacts> texts_;
  std::map<platform::FileId, Part*> read_;
};

}  // namespace cuvet::resolve
