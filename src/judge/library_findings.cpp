#include "judge/library_findings.hpp"

#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "resolve/loader.hpp"
#include "rules/target.hpp"

namespace cuvet::judge {
namespace {

// The CUDA majors whose release of this library has the number in `file_name`.
std::vector<int> cuda_majors_of(std::string_view file_name) {
  const rules::CudaLibrary* library = rules::find_cuda_library(file_name);
  const auto number = Version::parse(split_library_name(file_name).number);
  std::vector<int> majors;
  if (library == nullptr || !number) return majors;
  for (const auto& [major, text] : library->soname_numbers) {
    if (Version::parse(text).value_or(Version()).major == number->major) majors.push_back(major);
  }
  return majors;
}

std::vector<Remedy> install_remedies(const Inventory& inventory, const FileInventory& file,
                                     const std::string& name) {
  const rules::CudaLibrary& library = *rules::find_cuda_library(name);
  std::vector<int> majors = cuda_majors_of(name);
  for (const FileInventory& other : inventory.files) {
    const bool tells = other.package == file.package && other.runtime && other.runtime->version;
    if (majors.size() != 1 && tells) majors = {other.runtime->version->major};
  }
  if (majors.empty()) majors = {12};
  const int major = majors.back();
  std::vector<Remedy> remedies;
  // From CUDA 13 on, the toolkit's own wheels carry no suffix.
  const std::string_view pip = library.pip_package;
  const std::string package = pip.ends_with('*')
                                  ? format("{}{}", pip.substr(0, pip.size() - 1), major)
                              : major >= 13 ? std::string(pip)
                                            : format("{}-cu{}", pip, major);
  if (major >= 11)
    remedies.push_back(
        {Effort::install, "Install the library from PyPI:", "pip install " + package});
  const bool in_toolkit = !pip.ends_with('*');
  remedies.push_back({Effort::install, "Install the library from conda-forge:",
                      major < 12 && in_toolkit
                          ? format("conda install -c conda-forge cudatoolkit={}", major)
                          : format("conda install -c conda-forge {} cuda-version={}",
                                   library.conda_package, major)});
  return remedies;
}

Remedy search_first(const FileInventory& copy) {
  const std::string folder =
      (copy.place.tree ? "/" : "") + std::string(folder_of(copy.place.location));
  return {Effort::setting, format("Have the loader find {}:", copy.path),
          format("export LD_LIBRARY_PATH={}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}",
                 shell_word(folder.empty() ? "." : folder))};
}

// A package that is not installed yet gets its libraries when it is, if it asks for them.
bool is_supplied_on_install(const Inventory& inventory, const FileInventory& file,
                            const JudgeOptions& options) {
  if (file.is_windows() && !options.asked_for_libraries) return true;  // it will not run here
  if (!file.place.tree || inventory.trees[*file.place.tree].is_image) return false;
  return !options.asked_for_libraries ||
         std::ranges::any_of(inventory.trees[*file.place.tree].nodes, [](const auto& node) {
           const auto asks = [&](const char* name) {
             return contains(node.second.text, format("\nRequires-Dist: {}", name));
           };
           return asks("nvidia") || asks("cuda-toolkit") || asks("torch");
         });
}

Finding missing_library(const Inventory& inventory, const FileInventory& file,
                        const Dependency& dependency, const JudgeOptions& options) {
  const bool later = is_supplied_on_install(inventory, file, options);
  Finding finding{reason::kMissingLibrary, later ? Severity::warning : Severity::error,
                  Basis::documented,
                  format("it needs {}, which {}", dependency.name,
                         later ? "has to come from another package" : "the loader will not find")};
  finding.evidence.push_back("looked in: " + join_some(dependency.searched, 16));
  const std::string stem = lower(split_library_name(dependency.name).stem);
  for (const FileInventory& other : inventory.files) {
    if (!contains(lower(other.library_name()), stem) ||
        rules::find_cuda_library(other.library_name()) == nullptr ||
        lower(split_library_name(other.library_name()).stem) != stem ||
        finding.evidence.size() > 3) {
      continue;
    }
    const bool same = lower(other.library_name()) == lower(dependency.name);
    finding.evidence.push_back(
        format("{}: {}", same ? "a copy lies off that path" : "another version cannot stand in",
               other.path));
    if (same && !file.is_windows()) finding.remedies.push_back(search_first(other));
  }
  std::ranges::copy(install_remedies(inventory, file, dependency.name),
                    std::back_inserter(finding.remedies));
  return finding;
}

std::optional<Finding> missing_symbol(const Inventory& inventory, const FileInventory& file,
                                      const Dependency& dependency) {
  const FileInventory& library = inventory.files[dependency.file.value()];
  const object::Import* lacking = resolve::lacks_import(file, dependency.name, library);
  if (lacking == nullptr) return std::nullopt;
  Finding finding{reason::kMissingSymbol, Severity::error, Basis::documented,
                  format("it needs {}, version {}, which the {} that loads does not have",
                         lacking->symbol, lacking->version, dependency.name)};
  finding.evidence = {"loaded: " + library.path, "found through " + dependency.found_by};
  const FileInventory* better =
      dependency.shadowed ? &inventory.files[*dependency.shadowed] : nullptr;
  if (better != nullptr && resolve::lacks_import(file, dependency.name, *better) == nullptr) {
    finding.evidence.push_back("it shadows a copy that has it: " + better->path);
    finding.remedies.push_back(search_first(*better));
  } else {
    finding.remedies.push_back({Effort::install, format("Update {}.", dependency.name)});
  }
  return finding;
}

std::optional<Finding> mixed_majors(const Inventory& inventory, const FileInventory& file) {
  std::map<int, std::string> by_major;
  for (const size_t index : file.loads_with) {
    const FileInventory& each = inventory.files[index];
    const std::vector<int> majors = cuda_majors_of(each.library_name());
    // A runtime that is linked in is private to its file: cuFile for CUDA 13 holds an 11.
    if (each.runtime && each.runtime->version && each.runtime->link != RuntimeUse::Link::linked_in)
      by_major.emplace(each.runtime->version->major, each.path);
    else if (majors.size() == 1)
      by_major.emplace(majors[0], each.path);
  }
  if (by_major.size() < 2) return std::nullopt;
  Finding finding{reason::kMixedCudaMajors, Severity::warning, Basis::inferred,
                  "it loads libraries of several CUDA major versions into one process, which "
                  "NVIDIA does not test"};
  for (const auto& [major, path] : by_major)
    finding.evidence.push_back(format("CUDA {}: {}", major, path));
  finding.remedies.push_back({Effort::install, "Install builds for one CUDA major version."});
  return finding;
}

}  // namespace

std::vector<Finding> library_findings(const Inventory& inventory, const FileInventory& file,
                                      const JudgeOptions& options) {
  std::vector<Finding> findings;
  if (!file.dependencies) return findings;
  for (const Dependency& dependency : *file.dependencies) {
    if (is_driver_library(dependency.name) || findings.size() > 50) continue;
    if (dependency.file) {
      if (auto finding = missing_symbol(inventory, file, dependency))
        findings.push_back(std::move(*finding));
    } else if (!dependency.at_run_time && rules::find_cuda_library(dependency.name) != nullptr) {
      findings.push_back(missing_library(inventory, file, dependency, options));
    }
  }
  if (auto finding = mixed_majors(inventory, file)) findings.push_back(std::move(*finding));
  return findings;
}

}  // namespace cuvet::judge
