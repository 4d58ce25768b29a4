#include "resolve/file_space.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/file.hpp"

namespace cuvet::resolve {
namespace {

std::optional<std::pair<uint64_t, uint64_t>> inode_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::pair<uint64_t, uint64_t>(status.st_dev, status.st_ino);
}

}  // namespace

FileSpace::FileSpace(Inventory& inventory, const source::ScanOptions& options)
    : inventory_(inventory), options_(options) {
  for (size_t i = 0; i < inventory.files.size(); ++i) {
    const Place& place = inventory.files[i].place;
    if (const auto inode = place.tree ? std::nullopt : inode_of(place.location))
      by_inode_[*inode] = i;
  }
}

std::optional<size_t> FileSpace::binary_on_disk(const std::string& path) {
  const auto inode = inode_of(path);
  if (!inode) return std::nullopt;
  if (by_inode_.count(*inode) == 0) {
    try {
      // The loader, too, takes `..` after links; only the last name is kept as it was asked for.
      const std::filesystem::path asked(path);
      FileInventory file = source::scan_binary(
          std::filesystem::canonical(asked.parent_path()) / asked.filename(), options_);
      file.is_dependency = true;
      inventory_.files.push_back(std::move(file));
    } catch (const IoError&) {  // the loader passes over what it cannot open
      return std::nullopt;
    } catch (const std::filesystem::filesystem_error&) {
      return std::nullopt;
    }
    by_inode_[*inode] = inventory_.files.size() - 1;
  }
  return by_inode_[*inode];
}

std::optional<size_t> FileSpace::binary_at(const Spot& folder, const std::string& name,
                                           bool any_case) {
  std::string path = folder.path + "/" + name;
  if (any_case) {
    const auto& names = names_in(folder);
    const auto same = std::ranges::find(names, lower(name), lower);
    if (same == names.end()) return std::nullopt;
    path = folder.path + "/" + *same;
  }
  if (folder.tree) {
    const auto* found = inventory_.trees[*folder.tree].find(path);
    return found == nullptr ? std::nullopt : found->second.file;
  }
  const auto [known, added] = by_path_.try_emplace(path);
  if (added) known->second = binary_on_disk(path);
  return known->second;
}

std::string FileSpace::text_at(const Spot& spot) const {
  if (!spot.tree) return platform::read_small_file(spot.path).value_or("");
  const auto* found = inventory_.trees[*spot.tree].find(spot.path);
  return found == nullptr ? "" : found->second.text;
}

const std::vector<std::string>& FileSpace::names_in(const Spot& folder) {
  const auto [known, added] = listings_.try_emplace(folder);
  if (!added) return known->second;
  std::set<std::string> names;
  if (folder.tree) {
    const Tree& tree = inventory_.trees[*folder.tree];
    std::string prefix = tree.real_path(folder.path).value_or(folder.path);
    if (!prefix.empty()) prefix += '/';
    for (auto it = tree.nodes.lower_bound(prefix);
         it != tree.nodes.end() && it->first.starts_with(prefix); ++it) {
      names.insert(
          it->first.substr(prefix.size(), it->first.find('/', prefix.size()) - prefix.size()));
    }
  } else {
    std::error_code error;
    for (std::filesystem::directory_iterator it(folder.path, error), end; it != end;
         it.increment(error)) {
      names.insert(it->path().filename());
    }
  }
  known->second.assign(names.begin(), names.end());
  return known->second;
}

std::string FileSpace::shown(const Spot& spot) const {
  if (spot.tree) return inventory_.trees[*spot.tree].path + "!" + normal_path(spot.path);
  return std::filesystem::path(spot.path).lexically_normal();
}

}  // namespace cuvet::resolve
