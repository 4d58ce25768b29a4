#include "resolve/carried_files.hpp"

#include <algorithm>
#include <set>

#include "model/library_name.hpp"
#include "resolve/core.hpp"
#include "resolve/rival_builds.hpp"
#include "rules/conda_packages.hpp"
#include "rules/packages.hpp"
#include "rules/tables.hpp"

namespace cuvet::resolve {
namespace {

const rules::CudaLibrary* library_of(const Part& file) {
  return rules::find_cuda_library(file.in_static_library() ? file.tree->location.leaf()
                                                           : file.facts->library_name());
}

// Returns the given files and all that they lead to, through their links or else by name.
std::set<const Part*> used_files(const Program& program, std::vector<const Part*> queue) {
  std::multimap<std::string_view, const Part*> named;
  for (const Part& part : program.parts) {
    named.emplace(part.facts->library_name(), &part);
  }
  std::set<const Part*> used(queue.begin(), queue.end());
  const auto use = [&](const Part* part) {
    if (part != nullptr && used.insert(part).second) queue.push_back(part);
  };
  const auto use_named = [&](std::string_view name) {
    for (auto [it, end] = named.equal_range(name); it != end; ++it) use(it->second);
  };
  for (size_t next = 0; next < queue.size(); ++next) {
    const Part& part = *queue[next];
    std::ranges::for_each(part.facts->named_libraries, use_named);
    if (part.links) {
      for (const Dependency& dependency : part.links->dependencies) use(dependency.file);
      continue;
    }
    std::ranges::for_each(part.facts->linkage.needed, use_named);
    for (const rules::LibraryPart& each : rules::parts_of(part.facts->library_name()))
      use_named(each.name);
  }
  return used;
}

// Adds the libraries of each required package that no file names. Something is taken to open them.
void add_required(const Program& program, std::vector<const Part*>& roots,
                  const std::set<const Part*>& used) {
  std::set<const Package*> required;
  for (const Package& package : program.packages) {
    for (const Need& need : package.needs) {
      if (!rules::is_vendor_package(package) && (need.applies || !package.files.empty()))
        required.insert(need.installed);
    }
  }
  for (const Part* part : used) required.erase(part->owner);
  for (const Part& part : program.parts) {
    if (part.owner != nullptr && required.count(part.owner) > 0 && library_of(part) != nullptr)
      roots.push_back(&part);
  }
}

// Leaves out the files that may never be imported: a binding with no kernels beside a core, such as
// CuPy's for NCCL, and each of several rival builds.
std::vector<const Part*> without_optional_files(std::vector<const Part*> files) {
  std::map<const Package*, bool> has_core;
  std::map<std::string, size_t> builds;
  for (const Part* file : files) {
    if (file->python_root) ++builds[build_family_of(*file)];
  }
  builds.erase("");
  std::erase_if(files, [&](const Part* file) {
    if (!file->python_root || file->owner == nullptr ||
        file->loading == python::Loading::on_import ||
        rules::opens_for_its_package(file->owner, file->facts->name))
      return false;
    const auto [known, added] = has_core.try_emplace(file->owner);
    if (added) known->second = !core_of(*file->owner, file->facts->machine).empty();
    const auto family = builds.find(build_family_of(*file));
    return (known->second && file->facts->modules.empty()) ||
           (family != builds.end() && family->second > 1);
  });
  return files;
}

// conda's cuda-toolkit brings profilers, debuggers and benchmarks, which no package starts. Its
// compilers are another matter, since JAX and Triton do run those.
bool is_tool_of_the_toolkit(const Part& file) {
  return file.owner != nullptr && file.owner->conda && !file.python_root && !file.facts->compiler &&
         !is_vendor_file(file) &&
         rules::conda_role(file.owner->name) == rules::CondaRole::part_of_cuda;
}

// A program that links to a special library, and to few others, is there to use it.
bool links_for_its_own_sake(const Part& part) {
  const auto is_cudas = [](const std::string& name) {
    return rules::find_cuda_library(name) != nullptr;
  };
  return !part.python_root && std::ranges::count_if(part.facts->linkage.needed, is_cudas) < 5;
}

}  // namespace

bool is_vendor_file(const Part& file) {
  return library_of(file) != nullptr ||
         (file.owner != nullptr && rules::is_vendor_package(*file.owner));
}

std::map<const Part*, FileRole::Kind> carried_files(const Program& program) {
  std::vector<const Part*> roots;
  std::set<std::string_view> wanted_by_name;
  bool has_framework = false;
  bool has_more_than_profilers = false;
  for (const Part& part : program.parts) {
    if (part.is_dependency || part.facts->kind == object::HostKind::none) continue;
    const rules::CudaLibrary* library = library_of(part);
    has_more_than_profilers |=
        library == nullptr ? !is_vendor_file(part) : library->use != rules::LibraryUse::profiler;
    if (is_vendor_file(part) || part.in_static_library() || is_for_another_framework_build(part) ||
        is_tool_of_the_toolkit(part))
      continue;
    roots.push_back(&part);
    has_framework |= (part.python_root || (part.owner != nullptr && part.owner->conda)) &&
                     uses_cuda(*part.facts);
    if (links_for_its_own_sake(part))
      wanted_by_name.insert(part.facts->linkage.needed.begin(), part.facts->linkage.needed.end());
  }
  std::vector<const Part*> surely = without_optional_files(roots);
  add_required(program, surely, used_files(program, surely));
  const std::set<const Part*> required = used_files(program, surely);
  const std::set<const Part*> reachable = used_files(program, roots);
  std::map<const Part*, FileRole::Kind> carried;
  for (const Part& part : program.parts) {
    const rules::CudaLibrary* library = library_of(part);
    const rules::LibraryUse use = library == nullptr ? rules::LibraryUse::general : library->use;
    const bool own_sake = wanted_by_name.count(part.facts->library_name()) > 0;
    if (use == rules::LibraryUse::profiler && has_more_than_profilers && !own_sake) {
      carried[&part] = FileRole::Kind::profiler;
    } else if (is_vendor_file(part) && required.count(&part) == 0 && reachable.count(&part) > 0) {
      carried[&part] = FileRole::Kind::on_request;
    } else if (is_for_another_framework_build(part) || (part.is_carried && !roots.empty()) ||
               (has_framework && (is_vendor_file(part) || is_tool_of_the_toolkit(part)) &&
                required.count(&part) == 0)) {
      carried[&part] = FileRole::Kind::unused;
    } else if (use == rules::LibraryUse::special && required.count(&part) > 0 && !own_sake) {
      carried[&part] = FileRole::Kind::special_library;
    }
  }
  return carried;
}

}  // namespace cuvet::resolve
