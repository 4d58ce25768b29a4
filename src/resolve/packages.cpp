#include "resolve/packages.hpp"

#include <unistd.h>

#include <map>
#include <unordered_map>

#include "base/text.hpp"
#include "platform/file.hpp"

namespace cuvet::resolve {
namespace {

using FilesByLocation = std::unordered_map<std::string_view, FileInventory*>;

void apply_record(std::string_view record_path, std::string_view text,
                  const FilesByLocation& files) {
  const std::string_view info = folder_of(record_path);
  const std::string_view root = info.substr(0, info.rfind('/') + 1);
  const std::string_view distribution = info.substr(root.size());
  std::string location(root);
  for (const std::string_view line : split(text, '\n')) {
    location.replace(root.size(), std::string::npos, line.substr(0, line.find(',')));
    const auto found = files.find(location);
    if (found == files.end()) continue;
    found->second->package = distribution.substr(0, distribution.find('-'));
    found->second->place.python_root = root;
  }
}

// A package outside site-packages, or one whose own folder was given, shows by its __init__.py.
void find_package_folder(FileInventory& file, std::map<std::string, bool>& is_package) {
  std::string_view folder = folder_of(file.place.location);
  for (int up = 0; up < 4 && !folder.empty() && !base_name(folder).starts_with('.');
       ++up, folder = folder_of(folder)) {
    const auto [known, added] = is_package.try_emplace(std::string(folder));
    if (added) known->second = ::access((known->first + "/__init__.py").c_str(), F_OK) == 0;
    if (!known->second) continue;
    file.package = base_name(folder);
    file.place.python_root = folder.substr(0, folder.rfind('/') + 1);
  }
}

}  // namespace

std::optional<std::string> site_packages_of(std::string_view location) {
  for (const std::string_view mark : {"site-packages/", "dist-packages/"}) {
    const size_t at = location.rfind(mark);
    if (at != std::string_view::npos) return std::string(location.substr(0, at + mark.size()));
  }
  return std::nullopt;
}

std::string default_package(const Inventory& inventory, const FileInventory& file,
                            std::string_view argument) {
  std::string_view location = file.place.location;
  if (const auto root = site_packages_of(location)) {
    location.remove_prefix(root->size());
    return std::string(location.substr(0, location.find('/')));
  }
  if (file.place.tree && !inventory.trees[*file.place.tree].is_image) {
    const std::string_view outermost =
        std::string_view(file.path).substr(0, file.path.find('!', argument.size()));
    return std::string(base_name(outermost));
  }
  if (!file.place.tree && location.size() > argument.size())
    location.remove_prefix(argument.size());
  else if (!file.place.tree)
    return std::string(base_name(file.path));
  const std::string folder = normal_path(folder_of(location));
  return folder.empty() ? std::string(base_name(file.path)) : folder;
}

void assign_python_packages(Inventory& inventory, const std::vector<std::string>& records_on_disk) {
  std::map<std::optional<size_t>, FilesByLocation> by_tree;
  std::map<std::string, bool> is_package;
  for (FileInventory& file : inventory.files) {
    by_tree[file.place.tree][file.place.location] = &file;
    file.place.python_root = site_packages_of(file.place.location);
    if (!file.place.tree && !file.place.python_root) find_package_folder(file, is_package);
    if (file.place.tree && inventory.trees[*file.place.tree].path.ends_with(".whl"))
      file.place.python_root = "";
  }
  for (const std::string& path : records_on_disk)
    apply_record(path, platform::read_small_file(path).value_or(""), by_tree[std::nullopt]);
  for (size_t id = 0; id < inventory.trees.size(); ++id) {
    for (const auto& [name, node] : inventory.trees[id].nodes) {
      if (name.ends_with(".dist-info/RECORD")) apply_record(name, node.text, by_tree[id]);
    }
  }
}

}  // namespace cuvet::resolve
