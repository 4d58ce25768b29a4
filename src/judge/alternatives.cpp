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

// Files with one key are builds of one thing. Empty for a file whose name has no tag.
std::string variant_key(const Part& file) {
  const std::string& path = file.place.path;
  const size_t start =
      path.starts_with(file.python_root.value_or("")) ? file.python_root.value_or("").size() : 0;
  const auto blanked = without_variant_tags(std::string_view(path).substr(start));
  return blanked ? format("{}:{}{}", file.place.tree, path.substr(0, start), *blanked) : "";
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
    const bool variant = !file.file->in_static_library() && uses_cuda(file.facts());
    if (std::string key = variant ? variant_key(*file.file) : ""; !key.empty())
      families[key].push_back(&file);
    needed.insert(file.facts().linkage.needed.begin(), file.facts().linkage.needed.end());
  }
  for (const auto& [key, family] : families) {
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

// CuPy, for one, ships a binding for each CUDA library and imports it only when it is asked for.
void mark_unused_bindings(TargetResult& result) {
  std::set<std::string_view> working;
  std::set<std::string_view> needed;
  for (const FileResult& file : result.files) {
    if (runs(file.verdict) && uses_cuda(file.facts())) working.insert(file.file->package);
    needed.insert(file.facts().linkage.needed.begin(), file.facts().linkage.needed.end());
  }
  for (FileResult& file : result.files) {
    const bool only_missing = std::ranges::all_of(file.findings, [](const Finding& finding) {
      return finding.severity != Severity::error || finding.reason == reason::kMissingLibrary;
    });
    if (file.verdict != Verdict::fails || !only_missing || file.counts.total() > 0 ||
        !file.file->python_root || working.count(file.file->package) == 0 ||
        needed.count(file.facts().library_name()) > 0) {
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
  if (std::ranges::all_of(result.files, runs, &FileResult::verdict)) return;
  mark_named_variants(result, strict);
  if (!strict) mark_unused_bindings(result);
  std::map<size_t, std::vector<FileResult*>> libraries;
  for (FileResult& file : result.files) {
    if (file.file->in_static_library() && !strict)
      libraries[file.file->place.tree].push_back(&file);
  }
  for (const auto& [tree, members] : libraries)
    mark_static_library(*members[0]->file->tree, members, result.target);
}

}  // namespace cuvet::judge
