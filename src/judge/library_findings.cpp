#include "judge/library_findings.hpp"

#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "rules/tables.hpp"

namespace cuvet::judge {
namespace {

bool asks_for_cuda(const Tree& package) {
  return std::ranges::any_of(package.nodes, [](const auto& node) {
    const auto* metadata = std::get_if<Metadata>(&node.second.text);
    return metadata != nullptr &&
           std::ranges::any_of(metadata->requirements, [](const std::string& text) {
             return text.starts_with("nvidia") || text.starts_with("cuda-toolkit") ||
                    text.starts_with("torch");
           });
  });
}

// A package that is not installed yet gets its libraries when it is, if it asks for them.
bool is_supplied_on_install(const Part& file, const JudgeOptions& options) {
  if (file.facts->is_windows() && !options.asked_for_libraries)
    return true;  // it will not run here
  if (file.place.tree == kDisk || file.tree->is_image()) return false;
  return !options.asked_for_libraries || asks_for_cuda(*file.tree);
}

Finding missing_library(const Program& program, const Part& file, const Dependency& dependency,
                        const JudgeOptions& options) {
  const bool later = is_supplied_on_install(file, options);
  Finding finding{
      .reason = reason::kMissingLibrary,
      .severity = later ? Severity::warning : Severity::error,
      .message = format("it needs {}, which {}", dependency.name,
                        later ? "has to come from another package" : "the loader will not find"),
      .evidence = {"looked in: " + join_some(dependency.searched, 16)},
      .library = dependency.name};
  const std::string stem = lower(split_library_name(dependency.name).stem);
  for (const Part& other : program.parts) {
    const std::string_view name = other.facts->library_name();
    if (!contains(lower(name), stem) || rules::find_cuda_library(name) == nullptr ||
        lower(split_library_name(name).stem) != stem || finding.evidence.size() > 3) {
      continue;
    }
    const bool same = lower(name) == lower(dependency.name);
    finding.evidence.push_back(
        format("{}: {}", same ? "a copy lies off that path" : "another version cannot stand in",
               other.shown()));
    if (same) finding.copies.push_back(&other);
  }
  return finding;
}

std::optional<Finding> missing_symbol(const Part& file, const Dependency& dependency) {
  const Part& library = *dependency.file;
  const object::Import* lacking = lacks_import(*file.facts, dependency.name, *library.facts);
  if (lacking == nullptr) return std::nullopt;
  Finding finding{
      .reason = reason::kMissingSymbol,
      .severity = Severity::error,
      .message = format("it needs {}, version {}, which the {} that loads does not have",
                        lacking->symbol, lacking->version, dependency.name),
      .evidence = {"loaded: " + library.shown(), "found through " + dependency.found_by()},
      .library = dependency.name};
  const Part* better = dependency.shadowed;
  if (better != nullptr && lacks_import(*file.facts, dependency.name, *better->facts) == nullptr) {
    finding.evidence.push_back("it shadows a copy that has it: " + better->shown());
    finding.copies = {better};
  }
  return finding;
}

std::optional<Finding> mixed_majors(const Links& links) {
  std::map<int, std::string> by_major;
  for (const Part* part : links.loads_with) {
    const FileFacts& each = *part->facts;
    const std::vector<int> majors = rules::cuda_majors_of(each.library_name());
    // A runtime that is linked in is private to its file: cuFile for CUDA 13 holds an 11.
    if (each.runtime && each.runtime->version && each.runtime->link != RuntimeUse::Link::linked_in)
      by_major.emplace(each.runtime->version->major, part->shown());
    else if (majors.size() == 1)
      by_major.emplace(majors[0], part->shown());
  }
  if (by_major.size() < 2) return std::nullopt;
  Finding finding{reason::kMixedCudaMajors, Severity::warning, Basis::inferred,
                  "it loads libraries of several CUDA major versions into one process, which "
                  "NVIDIA does not test"};
  for (const auto& [major, path] : by_major)
    finding.evidence.push_back(format("CUDA {}: {}", major, path));
  return finding;
}

}  // namespace

std::vector<Finding> library_findings(const Program& program, const Part& file,
                                      const JudgeOptions& options) {
  std::vector<Finding> findings;
  if (!file.links) return findings;
  for (const Dependency& dependency : file.links->dependencies) {
    if (is_driver_library(dependency.name) || findings.size() > 50) continue;
    if (dependency.file != nullptr) {
      if (auto finding = missing_symbol(file, dependency)) findings.push_back(std::move(*finding));
    } else if (!dependency.at_run_time && rules::find_cuda_library(dependency.name) != nullptr) {
      findings.push_back(missing_library(program, file, dependency, options));
    }
  }
  if (auto finding = mixed_majors(*file.links)) findings.push_back(std::move(*finding));
  return findings;
}

}  // namespace cuvet::judge
