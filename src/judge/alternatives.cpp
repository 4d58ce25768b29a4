#include "judge/alternatives.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "judge/modules.hpp"
#include "rules/target.hpp"

namespace cuvet::judge {
namespace {

// The path with each tag of an architecture or CUDA version blanked: "libk_sm90a.so" gives
// "libk_*.so". Empty if it has none.
std::string without_variant_tags(const FileInventory& file) {
  const size_t start =
      file.path.size() - std::min(file.path.size(), file.place.location.size() -
                                                        file.place.python_root.value_or("").size());
  std::string name = lower(file.path);
  bool tagged = false;
  for (const std::string_view tag : {"sm_", "sm", "compute_", "cuda_", "cuda", "cu"}) {
    for (size_t at = name.find(tag, start); at != std::string::npos; at = name.find(tag, at + 1)) {
      const size_t digits = at + tag.size();
      size_t end = std::min(name.find_first_not_of("0123456789", digits), name.size());
      if (end - digits < 2 || end - digits > 3 ||
          (at > 0 && is_letter(name[at - 1]) && !name.substr(0, at).ends_with("lib")))
        continue;
      if (end < name.size() && (name[end] == 'a' || name[end] == 'f')) ++end;
      name.replace(at, end - at, "*");
      tagged = true;
    }
  }
  return tagged ? name : "";
}

void set_aside(FileResult& file, std::string why, bool optional) {
  file.optional = optional;
  file.findings.push_back({reason::kAlternativeRuns, optional ? Severity::note : Severity::warning,
                           Basis::inferred, std::move(why)});
}

void mark_named_variants(TargetResult& result, bool strict) {
  std::map<std::string, std::vector<FileResult*>> families;
  std::set<std::string_view> needed;
  for (FileResult& file : result.files) {
    const bool variant = !file.file->place.in_static_library && uses_cuda(*file.file);
    if (std::string key = variant ? without_variant_tags(*file.file) : ""; !key.empty())
      families[key].push_back(&file);
    needed.insert(file.file->linkage.needed.begin(), file.file->linkage.needed.end());
  }
  for (const auto& [key, family] : families) {
    const auto working = std::ranges::find_if(
        family.rbegin(), family.rend(), [](const FileResult* file) { return runs(file->verdict); });
    if (working == family.rend()) continue;
    for (FileResult* file : family) {
      if (file->verdict < Verdict::partial || needed.count(file->file->library_name()) > 0)
        continue;
      set_aside(
          *file,
          format("by its name it is one of several builds, and {} runs", (*working)->file->path),
          !strict && file->file->place.python_root);
    }
  }
}

// CuPy, for one, ships a binding for each CUDA library and imports it only when it is asked for.
void mark_unused_bindings(TargetResult& result) {
  std::set<std::string_view> working;
  std::set<std::string_view> needed;
  for (const FileResult& file : result.files) {
    if (runs(file.verdict) && uses_cuda(*file.file)) working.insert(file.file->package);
    needed.insert(file.file->linkage.needed.begin(), file.file->linkage.needed.end());
  }
  for (FileResult& file : result.files) {
    const bool only_missing = std::ranges::all_of(file.findings, [](const Finding& finding) {
      return finding.severity != Severity::error || finding.reason == reason::kMissingLibrary;
    });
    if (file.verdict != Verdict::fails || !only_missing || file.counts.total() > 0 ||
        !file.file->place.python_root || working.count(file.file->package) == 0 ||
        needed.count(file.file->library_name()) > 0) {
      continue;
    }
    file.optional = true;
    for (Finding& finding : file.findings) {
      if (finding.severity != Severity::error) continue;
      finding.severity = Severity::warning;
      finding.evidence.emplace_back(
          "only this file fails to import; the rest of its package does not load it");
    }
  }
}

void mark_static_library(const Tree& library, const std::vector<FileResult*>& members,
                         const Target& target) {
  const auto misfit = [](const FileResult* file) {
    return file->verdict >= Verdict::unknown && !file->file->problem && file->counts.total() > 0;
  };
  if (std::ranges::none_of(members, misfit)) return;
  FileInventory whole{.path = library.path, .kind = object::HostKind::object};
  for (const FileResult* member : members)
    std::ranges::copy(member->file->modules, std::back_inserter(whole.modules));
  whole.group_modules();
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

void mark_alternatives(const Inventory& inventory, TargetResult& result, bool strict) {
  if (std::ranges::all_of(result.files, runs, &FileResult::verdict)) return;
  mark_named_variants(result, strict);
  if (!strict) mark_unused_bindings(result);
  std::map<size_t, std::vector<FileResult*>> libraries;
  for (FileResult& file : result.files) {
    if (file.file->place.in_static_library && !strict)
      libraries[file.file->place.tree.value()].push_back(&file);
  }
  for (const auto& [tree, members] : libraries)
    mark_static_library(inventory.trees[tree], members, result.target);
}

}  // namespace cuvet::judge
