#include "judge/alternatives.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "judge/core.hpp"
#include "judge/modules.hpp"
#include "rules/target.hpp"

namespace cuvet::judge {
namespace {

void set_aside(FileResult& file, std::string why, bool optional) {
  file.optional = optional;
  file.findings.push_back({reason::kAlternativeRuns, optional ? Severity::note : Severity::warning,
                           Basis::inferred, std::move(why)});
}

// The package loads one of them, so the least that any asks of the driver or the JIT is enough.
void count_only_the_best(std::vector<FileResult*> family,
                         const std::set<std::string_view>& needed) {
  std::erase_if(family, [&](const FileResult* file) {
    return needed.count(file->facts().library_name()) > 0;
  });
  const FileResult* lowest = nullptr;
  const FileResult* quickest = nullptr;
  const auto cost = [](const FileResult* file) {
    return std::pair(file->verdict, file->counts.jit_bytes);
  };
  for (const FileResult* file : family) {
    if (file->min_driver && !file->unloadable &&
        (lowest == nullptr || *file->min_driver < lowest->min_driver.value()))
      lowest = file;
    if (file->counts.total() > 0 && (quickest == nullptr || cost(file) < cost(quickest)))
      quickest = file;
  }
  for (FileResult* file : family) {
    file->sets_floor = lowest == nullptr || file == lowest;
    if (file->verdict == Verdict::jit && file != quickest) file->bearing = Verdict::native;
  }
}

void mark_named_variants(TargetResult& result, bool strict) {
  std::map<std::string, std::vector<FileResult*>> families;
  std::set<std::string_view> needed;
  for (FileResult& file : result.files) {
    const bool variant = !file.file->in_static_library() && uses_cuda(file.facts()) &&
                         !is_for_another_host(*file.file);
    if (std::string key = variant ? variant_key(*file.file) : ""; !key.empty())
      families[key].push_back(&file);
    needed.insert(file.facts().linkage.needed.begin(), file.facts().linkage.needed.end());
  }
  for (const auto& [key, family] : families) {
    if (!strict && family.front()->file->python_root) count_only_the_best(family, needed);
    const auto working = std::ranges::find_if(
        family.rbegin(), family.rend(), [](const FileResult* file) { return runs(file->verdict); });
    if (working == family.rend()) continue;
    for (FileResult* file : family) {
      if (file->verdict < Verdict::partial || needed.count(file->facts().library_name()) > 0)
        continue;
      set_aside(
          *file,
          format("by its name it is one of several builds, and {} runs", (*working)->file->shown()),
          !strict && file->file->python_root);
    }
  }
}

void mark_static_library(const Tree& library, const std::vector<FileResult*>& members,
                         const Target& target) {
  const auto misfit = [](const FileResult* file) {
    return file->verdict >= Verdict::unknown && !file->facts().problem && file->counts.total() > 0;
  };
  if (std::ranges::none_of(members, misfit)) return;
  FileFacts whole{.name = std::string(library.location.leaf()), .kind = object::HostKind::object};
  for (const FileResult* member : members)
    std::ranges::copy(member->facts().modules, std::back_inserter(whole.modules));
  whole.sets = group_modules(whole.modules);
  if (!runs(judge_modules(whole, target, false).verdict) ||
      rules::gpu_support(target) != rules::GpuSupport::supported)
    return;
  for (FileResult* member : members) {
    if (misfit(member))
      set_aside(*member,
                "its library picks among its members by architecture, and has others for this GPU",
                true);
  }
}

}  // namespace

void mark_alternatives(TargetResult& result, bool strict) {
  mark_named_variants(result, strict);
  if (std::ranges::all_of(result.files, runs, &FileResult::verdict)) return;

  std::map<size_t, std::vector<FileResult*>> libraries;
  for (FileResult& file : result.files) {
    if (file.file->in_static_library() && !strict)
      libraries[file.file->place.tree].push_back(&file);
  }
  for (const auto& [tree, members] : libraries)
    mark_static_library(*members[0]->file->tree, members, result.target);
}

}  // namespace cuvet::judge
