#include "resolve/loader.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "rules/tables.hpp"

namespace cuvet::resolve {
namespace {

struct SearchFolder {
  Spot spot;
  Via via;
};
using SearchPath = std::vector<SearchFolder>;

// Libraries that a file opens with dlopen, and so never lists.
std::vector<std::string> opened_at_run_time(const FileFacts& file) {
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

// The tree whose root is `/` for this file.
size_t root_of(const Part& part) { return part.tree->is_image() ? part.place.tree : kDisk; }

class Loader {
 public:
  Loader(Program& program, FileSpace& space, const LoaderOptions& options)
      : program_(program), space_(space), options_(options) {}

  void run() {
    std::set<std::string, std::less<>> needed;
    std::vector<Part*> roots;
    for (Part& part : program_.parts) {
      const FileFacts& facts = *part.facts;
      if (facts.kind != object::HostKind::library && facts.kind != object::HostKind::executable)
        continue;
      if (facts.from_report ||
          (!options_.everywhere && !(options_.in_images && part.tree->is_image())))
        continue;
      roots.push_back(&part);
      needed.insert(facts.linkage.needed.begin(), facts.linkage.needed.end());
      by_name_.emplace(lower(facts.library_name()), &part);
    }
    // A library that something else needs may lean on that file's RPATH, so it goes last.
    std::stable_partition(roots.begin(), roots.end(), [&](const Part* part) {
      return needed.count(part->facts->library_name()) == 0;
    });
    for (Part* root : roots) {
      if (!root->links) load(*root);
    }
  }

 private:
  struct Loaded {
    Part* part;
    Spot origin;           // its $ORIGIN
    SearchPath inherited;  // the RPATHs of the files that led to it
  };
  struct Found {
    Part* part = nullptr;
    Spot folder{};
  };

  std::string variable(const char* name) const {
    for (const Environment* source :
         {&options_.overrides,
          root_ != kDisk ? &program_.trees[root_].environment : &options_.environment}) {
      if (const auto found = source->find(name); found != source->end()) return found->second;
    }
    return {};
  }

  void add_folders(SearchPath& path, std::string_view list, const Spot& origin, Via via) const {
    if (list.empty()) return;
    for (const std::string_view entry : split(list, ':')) {
      const size_t token = entry.starts_with("$ORIGIN")     ? 7
                           : entry.starts_with("${ORIGIN}") ? 9
                                                            : 0;
      if (path.size() > 1000) return;
      path.push_back({token > 0 ? Spot{origin.tree, origin.path + std::string(entry.substr(token))}
                                : Spot{root_, entry.empty() ? "." : std::string(entry)},
                      via});
    }
  }

  void read_configuration(const std::string& name, SearchPath& path, std::set<std::string>& seen) {
    if (seen.size() > 1000 || !seen.insert(normal_path(name)).second) return;
    const auto* file = space_.text_at<PlainText>({root_, name});
    if (file == nullptr) return;
    for (std::string_view line : split(file->text, '\n')) {
      line = trim(line.substr(0, line.find('#')));
      if (line.starts_with('/')) add_folders(path, line, {}, Via::configuration);
      if (!line.starts_with("include")) continue;
      const std::string pattern = std::filesystem::path(folder_of(name)) / trim(line.substr(7));
      const std::string folder(folder_of(pattern));
      for (const std::string& entry : space_.names_in({root_, folder})) {
        const std::string included = format("{}/{}", folder, entry);
        if (platform::matches_pattern(pattern, included)) read_configuration(included, path, seen);
      }
    }
  }

  const SearchPath& system_folders() {
    const auto [known, added] = system_folders_.try_emplace(root_);
    if (added) {
      std::set<std::string> seen;
      read_configuration("/etc/ld.so.conf", known->second, seen);
      add_folders(known->second,
                  "/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib/aarch64-linux-gnu:"
                  "/usr/lib/aarch64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib",
                  {}, Via::default_folder);
    }
    return known->second;
  }

  // Python packages load these by their full paths before they load their own extensions.
  void add_python_folders(SearchPath& path, const Part& part) {
    if (!part.python_root) return;
    const Spot nvidia{part.place.tree, *part.python_root + "nvidia"};
    for (const std::string& name : space_.names_in(nvidia)) {
      for (const char* folder : {"lib", "bin", "bin/x86_64"}) {
        if (part.facts->is_windows() == (folder[0] == 'b'))
          path.push_back(
              {{nvidia.tree, format("{}/{}/{}", nvidia.path, name, folder)}, Via::nvidia_folders});
      }
    }
    path.push_back({{nvidia.tree, *part.python_root + "torch/lib"}, Via::torch_folder});
  }

  SearchPath search_path(const Loaded& loaded, const Loaded& root) {
    const FileFacts& facts = *loaded.part->facts;
    SearchPath path;
    if (facts.is_windows()) {
      path = {{loaded.origin, Via::own_folder}, {root.origin, Via::program_folder}};
      std::string folders = variable("PATH");
      std::ranges::replace(folders, ';', ':');
      add_folders(path, folders, root.origin, Via::path_variable);
    } else {
      if (!facts.linkage.runpath) path = loaded.inherited;
      add_folders(path, variable("LD_LIBRARY_PATH"), root.origin, Via::library_path);
      add_folders(path, facts.linkage.runpath.value_or(""), loaded.origin, Via::runpath);
      if (!facts.linkage.no_default_folders)
        std::ranges::copy(system_folders(), std::back_inserter(path));
    }
    if (root.part->facts->kind == object::HostKind::library) add_python_folders(path, *root.part);
    return path;
  }

  Loaded enter(Part& part, Spot origin, const SearchPath& inherited) {
    Loaded loaded{&part, std::move(origin), {}};
    const object::Linkage& linkage = part.facts->linkage;
    if (!linkage.runpath)
      add_folders(loaded.inherited, linkage.rpath.value_or(""), loaded.origin, Via::rpath);
    if (inherited.size() < 1000) std::ranges::copy(inherited, std::back_inserter(loaded.inherited));
    return loaded;
  }

  // A program's $ORIGIN is where its links lead; a library's is not.
  static Spot folder_holding(const Part& part) {
    const bool program = part.facts->kind == object::HostKind::executable;
    return {part.place.tree, std::string(folder_of(program ? part.real_path : part.place.path))};
  }

  Found search(Dependency& dependency, const Part& asker, const Part& root,
               const SearchPath& path) {
    const auto suits = [&](const Part* found) {
      return found->facts->machine == asker.facts->machine || found->facts->problem;
    };
    SearchPath direct;
    if (contains(dependency.name, "/"))
      add_folders(direct, folder_of(dependency.name), folder_holding(asker), Via::own_path);
    const std::string name = dependency.name.substr(dependency.name.rfind('/') + 1);
    Found winner;
    for (const SearchFolder& folder : direct.empty() ? path : direct) {
      Part* found = space_.binary_at(folder.spot, name, asker.facts->is_windows());
      if (found == nullptr || !suits(found) || found == winner.part) continue;
      if (winner.part != nullptr) {
        dependency.shadowed = found;
        break;
      }
      winner = {found, folder.spot};
      dependency.file = found;
      dependency.via = folder.via;
      dependency.folder = space_.shown(folder.spot);
      if (lacks_import(*asker.facts, dependency.name, *found->facts) == nullptr) break;
    }
    if (winner.part != nullptr) return winner;
    // A Python package may have loaded any library of its environment before this file.
    for (auto [it, end] = by_name_.equal_range(lower(name)); it != end; ++it) {
      Part* other = it->second;
      if (!root.python_root || !other->python_root ||
          root.facts->kind != object::HostKind::library || root_of(*other) != root_ ||
          !suits(other) || is_driver_library(name)) {
        continue;
      }
      dependency.file = other;
      dependency.via = Via::imported_first;
      return {other, folder_holding(*other)};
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
  void load(Part& root) {
    root_ = root_of(root);
    std::vector<Loaded> queue{enter(root, folder_holding(root), {})};
    std::map<std::string, Dependency> by_name;
    std::set<const Part*> entered{&root};
    for (size_t next = 0; next < queue.size(); ++next) {
      const Loaded loaded = queue[next];
      const FileFacts& facts = *loaded.part->facts;
      const SearchPath path = search_path(loaded, queue[0]);
      std::vector<Dependency> dependencies;
      for (const std::string& name : facts.linkage.needed) dependencies.push_back({name});
      for (std::string& name : opened_at_run_time(facts))
        dependencies.push_back({std::move(name), true});
      for (Dependency& dependency : dependencies) {
        if (const auto known = by_name.find(dependency.name); known != by_name.end()) {
          dependency.file = known->second.file;
          dependency.via = known->second.via;
          dependency.folder = known->second.folder;
          if (lacks_import(facts, dependency.name, *dependency.file->facts) != nullptr) {
            Dependency own{dependency.name};
            search(own, *loaded.part, root, path);
            dependency.shadowed = own.file != dependency.file ? own.file : own.shadowed;
          }
          continue;
        }
        const Found found = search(dependency, *loaded.part, root, path);
        if (found.part == nullptr) continue;
        by_name[dependency.name] = dependency;
        if (entered.insert(found.part).second)
          queue.push_back(enter(*found.part, found.folder, loaded.inherited));
      }
      if (!loaded.part->links) loaded.part->links = Links{std::move(dependencies)};
    }
    for (const Loaded& loaded : queue) root.links.value().loads_with.push_back(loaded.part);
  }

  Program& program_;
  FileSpace& space_;
  const LoaderOptions& options_;
  size_t root_ = kDisk;  // of the file that is being loaded
  std::multimap<std::string, Part*> by_name_;
  std::map<size_t, SearchPath> system_folders_;
};

}  // namespace

void follow_libraries(Program& program, FileSpace& space, const LoaderOptions& options) {
  Loader(program, space, options).run();
}

}  // namespace cuvet::resolve
