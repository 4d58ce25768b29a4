#include "source/scan.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "extract/binary.hpp"
#include "platform/file.hpp"
#include "platform/parallel.hpp"
#include "resolve/packages.hpp"
#include "source/container_image.hpp"
#include "source/contents.hpp"
#include "source/walk.hpp"

namespace cuvet::source {
namespace {

std::shared_ptr<Contents> read_disk_file(const DiskFile& file, const ScanOptions& options) {
  if (file.problem) return problem_contents(file.path, *file.problem);
  platform::MappedFile mapped;
  try {
    mapped = platform::MappedFile(file.path);
  } catch (const IoError& error) {
    return problem_contents(file.path, {reason::kUnreadable, error.what()});
  }
  auto contents = read_contents(file.path, mapped.bytes(), options);
  if (file.named && !contents->file && !contents->is_archive)
    contents->file = extract::describe_other_file(file.path, mapped.bytes());
  return contents;
}

// An OCI layout on disk is read as the archive that it would be.
std::shared_ptr<Contents> read_image_folder(const std::string& folder, const ScanOptions& options) {
  namespace fs = std::filesystem;
  std::vector<std::string> names{"index.json"};
  std::error_code error;
  for (fs::recursive_directory_iterator it(fs::path(folder) / "blobs", error), end; it != end;
       it.increment(error)) {
    if (it->is_regular_file(error)) names.push_back(it->path().lexically_relative(folder));
  }
  std::vector<std::shared_ptr<Contents>> parts(names.size());
  platform::parallel_for(names.size(), [&](size_t i) {
    const std::string path = fs::path(folder) / names[i];
    parts[i] = read_disk_file({path}, options);
    const auto text = parts[i]->is_archive ? std::nullopt : platform::read_small_file(path);
    parts[i]->is_blank = text && text->find_first_not_of('\0') == std::string::npos;
    parts[i]->text = text.value_or("");
  });
  auto contents =
      std::make_shared<Contents>(Contents{.is_archive = true, .members = {{"oci-layout", {}}}});
  for (size_t i = 0; i < names.size(); ++i) contents->members[names[i]].contents = parts[i];
  FileInventory& whole = contents->file.emplace(FileInventory{.path = folder, .format = "other"});
  whole.guarded([&] { assemble_images(*contents); });
  if (!whole.problem) contents->file.reset();
  return contents;
}

class Flattener {
 public:
  explicit Flattener(Inventory& inventory) : inventory_(inventory) {}

  // Returns the index of the file that `contents` is, if it is one.
  std::optional<size_t> add(Contents& contents, const std::string& path, const Place& place,
                            bool shared) {
    std::optional<size_t> index;
    if (contents.file) {
      index = inventory_.files.size();
      FileInventory& file =
          inventory_.files.emplace_back(shared ? *contents.file : std::move(*contents.file));
      file.path = path;
      file.place = place;
    }
    for (const ContainerImage& image : contents.images) {
      const bool many = contents.images.size() > 1;
      add_tree({many ? path + "!" + image.name : path, true, image.environment}, image.root, false,
               shared || many);
    }
    if (!contents.members.empty())
      add_tree({path}, contents.members, contents.is_static_library, shared);
    return index;
  }

 private:
  void add_tree(Tree tree, const Members& members, bool static_library, bool shared) {
    const size_t id = inventory_.trees.size();
    inventory_.trees.emplace_back();
    std::unordered_map<const Contents*, std::optional<size_t>> added;  // hard links count once
    for (const auto& [name, member] : members) {
      if (!member.link.empty()) tree.nodes[name].link = member.link;
      Contents* contents = member.contents.get();
      if (contents == nullptr) continue;
      if (!contents->text.empty()) tree.nodes[name].text = contents->text;
      if (static_library && contents->file && !contents->file->problem &&
          !uses_cuda(*contents->file))
        continue;
      auto known = added.find(contents);
      if (known == added.end()) {
        known = added
                    .emplace(contents, add(*contents, tree.path + "!" + name,
                                           {id, name, static_library}, shared))
                    .first;
      }
      if (known->second) tree.nodes[name].file = known->second;
    }
    inventory_.trees[id] = std::move(tree);
  }

  Inventory& inventory_;
};

}  // namespace

Inventory scan(const std::vector<std::string>& paths, const ScanOptions& options) {
  const DiskFiles disk = find_files(paths);
  std::vector<size_t> largest_first(disk.files.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::stable_sort(largest_first, std::greater(),
                           [&](size_t i) { return disk.files[i].size; });
  std::vector<std::shared_ptr<Contents>> contents(disk.files.size());
  platform::parallel_for(contents.size(), [&](size_t i) {
    const DiskFile& file = disk.files[largest_first[i]];
    contents[largest_first[i]] = file.is_image_folder ? read_image_folder(file.path, options)
                                                      : read_disk_file(file, options);
  });

  Inventory inventory;
  Flattener flattener(inventory);
  for (size_t i = 0; i < contents.size(); ++i) {
    const DiskFile& file = disk.files[i];
    const size_t before = inventory.files.size();
    flattener.add(*contents[i], file.path, {std::nullopt, file.path}, false);
    if (file.named && inventory.files.size() == before)
      inventory.files.push_back({.path = file.path, .format = "archive"});
    for (size_t j = before; j < inventory.files.size(); ++j) {
      Place& place = inventory.files[j].place;
      const auto depth = std::ranges::count(inventory.files[j].path.substr(file.path.size()), '!');
      place.on_disk = file.path;
      place.rewritable = !place.tree || contents[i]->is_static_library ||
                         (contents[i]->is_zip && depth == (place.in_static_library ? 2 : 1));
      inventory.files[j].package =
          resolve::default_package(inventory, inventory.files[j], paths[file.argument]);
    }
    contents[i].reset();
  }
  if (inventory.files.empty() && !paths.empty())
    inventory.files.push_back({.path = paths[0], .format = "folder"});
  resolve::assign_python_packages(inventory, disk.records);
  return inventory;
}

FileInventory scan_binary(const std::string& path, const ScanOptions& options) {
  const platform::MappedFile mapped(path);
  FileInventory file = extract::is_binary(mapped.bytes())
                           ? *read_contents(path, mapped.bytes(), options)->file
                           : extract::describe_other_file(path, mapped.bytes());
  file.place.on_disk = file.place.location = path;
  file.place.python_root = resolve::site_packages_of(path);
  file.package =
      file.place.python_root ? resolve::default_package({}, file, path) : folder_of(path);
  return file;
}

}  // namespace cuvet::source
