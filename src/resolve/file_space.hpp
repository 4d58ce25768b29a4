#pragma once

#include <map>

#include "source/scan.hpp"

namespace cuvet::resolve {

// A path on disk, or in one of the inventory's trees.
struct Spot {
  std::optional<size_t> tree;
  std::string path;

  auto operator<=>(const Spot&) const = default;
};

// Looks files up as a loader would, on disk and in archives. A binary on disk that the scan did not
// cover is read, and joins the inventory as a dependency.
class FileSpace {
 public:
  FileSpace(Inventory& inventory, const source::ScanOptions& options);

  // `any_case` is for Windows.
  std::optional<size_t> binary_at(const Spot& folder, const std::string& name, bool any_case);
  std::string text_at(const Spot& spot) const;
  // The names in a folder, sorted.
  const std::vector<std::string>& names_in(const Spot& folder);
  std::string shown(const Spot& spot) const;

 private:
  std::optional<size_t> binary_on_disk(const std::string& path);

  Inventory& inventory_;
  const source::ScanOptions& options_;
  std::map<std::pair<uint64_t, uint64_t>, size_t> by_inode_;
  std::map<std::string, std::optional<size_t>> by_path_;
  std::map<Spot, std::vector<std::string>> listings_;
};

}  // namespace cuvet::resolve
