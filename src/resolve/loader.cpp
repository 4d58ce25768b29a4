#include "resolve/loader.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "resolve/file_space.hpp"
#include "rules/target.hpp"

namespace cuvet::resolve {
namespace {

struct SearchFolder {
  Spot spot;
  std::string why;  // "RUNPATH"
};
using SearchPath = std::vector<SearchFolder>;

// Libraries that a file opens with dlopen, and so never lists.
std::vector<std::string> opened_at_run_time(const FileInventory& file) {
  std::vector<std::string> names;
  if (file.is_windows()) return names;
  if (file.runtime && file.runtime->link != RuntimeUse::Link::needed)
    names.emplace_back("libcuda.so.1");
  if (const LibraryName own = split_library_name(file.library_name()); own.stem == "cudnn") {
    for (const char* part : {"graph", "ops", "cnn", "adv", "heuristic", "engines_precompiled",
                             "engines_runtime_compiled", "ops_infer", "cnn_infer", "adv_infer"}) {
      names.push_back(format("libcudnn_{}.so.{}", part, own.number));
    }
  }
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::count(file.linkage.needed, name) > 0;
  });
  return names;
}

class Loader {
 public:
  Loader(Inventory& inventory, const LoaderOptions& options,
         const source::ScanOptions& scan_options)
      : inventory_(inventory), options_(options), space_(inventory, scan_options) {}

  void run() {
    std::set<std::string, std::less<>> needed;
    std::vector<size_t> roots;
    for (size_t i = 0; i < inventory_.files.size(); ++i) {
      const FileInventory& each = file(i);
      if (each.kind != object::HostKind::library && each.kind != object::HostKind::executable)
        continue;
      if (!options_.everywhere && !image_of(each)) continue;
      roots.push_back(i);
      needed.insert(each.linkage.needed.begin(), each.linkage.needed.end());
      by_name_.emplace(lower(each.library_name()), i);
    }
    // A library that something else needs may lean on that file's RPATH, so it goes last.
    std::stable_partition(roots.begin(), roots.end(),
                          [&](size_t i) { return needed.count(file(i).library_name()) == 0; });
    for (const size_t root : roots) {
      if (!file(root).dependencies) load(root);
    }
  }

 private:
  struct Loaded {
    size_t file;
    Spot origin;           // its $ORIGIN
    SearchPath inherited;  // the RPATHs of the files that led to it
  };

  FileInventory& file(size_t index) { return inventory_.files[index]; }

  std::optional<size_t> image_of(const FileInventory& each) const {
    return each.place.tree && inventory_.trees[*each.place.tree].is_image ? each.place.tree
                                                                          : std::nullopt;
  }

  std::string variable(const char* name) const {
    for (const Environment* source :
         {&options_.overrides,
          image_ ? &inventory_.trees[*image_].environment : &options_.environment}) {
      if (const auto found = source->find(name); found != source->end()) return found->second;
    }
    return {};
  }

  void add_folders(SearchPath& path, std::string_view list, const Spot& origin,
                   const std::string& why) const {
    if (list.empty()) return;
    for (const std::string_view entry : split(list, ':')) {
      const size_t token = entry.starts_with("$ORIGIN")     ? 7
                           : entry.starts_with("${ORIGIN}") ? 9
                                                            : 0;
      if (path.size() > 1000) return;
      path.push_back({token > 0 ? Spot{origin.tree, origin.path + std::string(entry.substr(token))}
                                : Spot{image_, entry.empty() ? "." : std::string(entry)},
                      why});
    }
  }

  void read_configuration(const std::string& name, SearchPath& path, std::set<std::string>& seen) {
    if (seen.size() > 1000 || !seen.insert(normal_path(name)).second) return;
    const std::string text = space_.text_at({image_, name});
    for (std::string_view line : split(text, '\n')) {
      line = trim(line.substr(0, line.find('#')));
      if (line.starts_with('/')) add_folders(path, line, {}, "ld.so.conf");
      if (!line.starts_with("include")) continue;
      const std::string pattern = std::filesystem::path(folder_of(name)) / trim(line.substr(7));
      const std::string folder(folder_of(pattern));
      for (const std::string& entry : space_.names_in({image_, folder})) {
        const std::string included = format("{}/{}", folder, entry);
        if (fnmatch(pattern.c_str(), included.c_str(), 0) == 0)
          read_configuration(included, path, seen);
      }
    }
  }

  const SearchPath& system_folders() {
    const auto [known, added] = system_folders_.try_emplace(image_);
    if (added) {
      std::set<std::string> seen;
      read_configuration("/etc/ld.so.conf", known->second, seen);
      add_folders(known->second,
                  "/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib/aarch64-linux-gnu:"
                  "/usr/lib/aarch64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib",
                  {}, "a default folder");
    }
    return known->second;
  }

  // Python packages load these by their full paths before they load their own extensions.
  void add_python_folders(SearchPath& path, const FileInventory& each) {
    if (!each.place.python_root) return;
    const Spot nvidia{each.place.tree, *each.place.python_root + "nvidia"};
    for (const std::string& name : space_.names_in(nvidia)) {
      for (const char* folder : {"lib", "bin", "bin/x86_64"}) {
        if (each.is_windows() == (folder[0] == 'b'))
          path.push_back({{nvidia.tree, format("{}/{}/{}", nvidia.path, name, folder)},
                          "pip's NVIDIA folders"});
      }
    }
    path.push_back({{nvidia.tree, *each.place.python_root + "torch/lib"}, "PyTorch's folder"});
  }

  SearchPath search_path(const Loaded& loaded, const Loaded& root) {
    const FileInventory& each = file(loaded.file);
    SearchPath path;
    if (each.is_windows()) {
      path = {{loaded.origin, "its own folder"}, {root.origin, "the program's folder"}};
      std::string folders = variable("PATH");
      std::ranges::replace(folders, ';', ':');
      add_folders(path, folders, root.origin, "PATH");
    } else {
      if (!each.linkage.runpath) path = loaded.inherited;
      add_folders(path, variable("LD_LIBRARY_PATH"), root.origin, "LD_LIBRARY_PATH");
      add_folders(path, each.linkage.runpath.value_or(""), loaded.origin, "RUNPATH");
      if (!each.linkage.no_default_folders)
        std::ranges::copy(system_folders(), std::back_inserter(path));
    }
    if (file(root.file).kind == object::HostKind::library)
      add_python_folders(path, file(root.file));
    return path;
  }

  Loaded enter(size_t index, Spot origin, const SearchPath& inherited) {
    Loaded loaded{index, std::move(origin), {}};
    const object::Linkage& linkage = file(index).linkage;
    if (!linkage.runpath)
      add_folders(loaded.inherited, linkage.rpath.value_or(""), loaded.origin, "RPATH");
    if (inherited.size() < 1000) std::ranges::copy(inherited, std::back_inserter(loaded.inherited));
    return loaded;
  }

  Spot folder_holding(size_t index) {
    const Place& place = file(index).place;
    if (place.tree) return {place.tree, std::string(folder_of(place.location))};
    std::error_code error;  // a program's $ORIGIN is where its links lead; a library's is not
    const auto path = file(index).kind == object::HostKind::executable
                          ? std::filesystem::canonical(place.location, error)
                          : std::filesystem::absolute(place.location, error);
    return {std::nullopt, path.parent_path()};
  }

  // Returns the folder that it was found in.
  Spot search(Dependency& dependency, size_t asker, size_t root, const SearchPath& path) {
    const bool windows = file(asker).is_windows();
    const auto suits = [&](size_t found) {
      return file(found).machine == file(asker).machine || file(found).problem;
    };
    SearchPath direct;
    if (contains(dependency.name, "/"))
      add_folders(direct, folder_of(dependency.name), folder_holding(asker), "its path");
    const std::string name = dependency.name.substr(dependency.name.rfind('/') + 1);
    Spot winner;
    for (const SearchFolder& folder : direct.empty() ? path : direct) {
      const auto found = space_.binary_at(folder.spot, name, windows);
      if (!found || !suits(*found) || found == dependency.file) continue;
      if (dependency.file) {
        dependency.shadowed = found;
        break;
      }
      dependency.file = found;
      dependency.found_by = format("{} ({})", folder.why, space_.shown(folder.spot));
      winner = folder.spot;
      if (!lacks_import(file(asker), dependency.name, file(*found))) break;
    }
    if (dependency.file) return winner;
    // A Python package may have loaded any library of its environment before this file.
    for (auto [it, end] = by_name_.equal_range(lower(name)); it != end; ++it) {
      const bool python = file(root).place.python_root && file(it->second).place.python_root;
      if (!python || file(root).kind != object::HostKind::library ||
          image_of(file(it->second)) != image_ || !suits(it->second) || is_driver_library(name)) {
        continue;
      }
      dependency.file = it->second;
      dependency.found_by = "the Python environment, if its package is imported first";
      return folder_holding(it->second);
    }
    if (rules::find_cuda_library(name) == nullptr) return {};
    for (const SearchFolder& folder : path) {
      std::string shown = space_.shown(folder.spot);
      if (std::ranges::count(dependency.searched, shown) == 0)
        dependency.searched.push_back(std::move(shown));
    }
    return {};
  }

  // Breadth first, and a name that is already loaded is not searched for again, as in glibc.
  void load(size_t root) {
    image_ = image_of(file(root));
    std::vector<Loaded> queue{enter(root, folder_holding(root), {})};
    std::map<std::string, Dependency> by_name;
    std::set<size_t> entered{root};
    for (size_t next = 0; next < queue.size(); ++next) {
      const Loaded loaded = queue[next];
      const SearchPath path = search_path(loaded, queue[0]);
      std::vector<Dependency> dependencies;
      for (const std::string& name : file(loaded.file).linkage.needed)
        dependencies.push_back({name});
      for (std::string& name : opened_at_run_time(file(loaded.file)))
        dependencies.push_back({std::move(name), true});
      for (Dependency& dependency : dependencies) {
        if (const auto known = by_name.find(dependency.name); known != by_name.end()) {
          dependency.file = known->second.file;
          dependency.found_by = known->second.found_by;
          if (lacks_import(file(loaded.file), dependency.name, file(dependency.file.value()))) {
            Dependency own{dependency.name};
            search(own, loaded.file, root, path);
            dependency.shadowed = own.file != dependency.file ? own.file : own.shadowed;
          }
          continue;
        }
        const Spot folder = search(dependency, loaded.file, root, path);
        if (!dependency.file) continue;
        by_name[dependency.name] = dependency;
        if (entered.insert(*dependency.file).second)
          queue.push_back(enter(*dependency.file, folder, loaded.inherited));
      }
      if (!file(loaded.file).dependencies) file(loaded.file).dependencies = std::move(dependencies);
    }
    file(root).loads_with.assign(entered.begin(), entered.end());
  }

  Inventory& inventory_;
  const LoaderOptions& options_;
  FileSpace space_;
  std::optional<size_t> image_;  // that the current root is in
  std::multimap<std::string, size_t> by_name_;
  std::map<std::optional<size_t>, SearchPath> system_folders_;
};

}  // namespace

const object::Import* lacks_import(const FileInventory& file, std::string_view name,
                                   const FileInventory& library) {
  const object::Linkage& offered = library.linkage;
  for (const object::Import& import : file.linkage.imports) {
    if (import.library != name || import.version.empty() || library.problem) continue;
    // A library with no versions at all satisfies any.
    const auto& versions = offered.defined_versions;
    if (!versions.empty() && std::ranges::count(versions, import.version) == 0) return &import;
    if (!offered.exports.empty() && !std::ranges::binary_search(offered.exports, import.symbol))
      return &import;
  }
  return nullptr;
}

void follow_dependencies(Inventory& inventory, const LoaderOptions& options,
                         const source::ScanOptions& scan_options) {
  if (!options.everywhere && std::ranges::none_of(inventory.trees, &Tree::is_image)) return;
  Loader(inventory, options, scan_options).run();
}

}  // namespace cuvet::resolve
