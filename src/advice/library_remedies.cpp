#include "advice/library_remedies.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "rules/tables.hpp"

namespace cuvet::advice {
namespace {

std::vector<Remedy> install_remedies(const Program& program, const Part& file,
                                     const std::string& name) {
  const rules::CudaLibrary& library = *rules::find_cuda_library(name);
  std::vector<int> majors = rules::cuda_majors_of(name);
  for (const Part& other : program.parts) {
    const auto& runtime = other.facts->runtime;
    const bool tells = other.package == file.package && runtime && runtime->version;
    if (majors.size() != 1 && tells) majors = {runtime->version->major};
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

Remedy search_first(const Part& copy) {
  const std::string folder = (copy.place.tree == kDisk ? "" : "/") +
                             std::string(folder_of(copy.place.location.names.back()));
  return {Effort::setting, format("Have the loader find {}:", copy.shown()),
          format("export LD_LIBRARY_PATH={}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}",
                 shell_word(folder.empty() ? "." : folder))};
}

}  // namespace

std::vector<Remedy> library_remedies(const Program& program, const Part& file,
                                     const Finding& finding) {
  const Reason why = finding.reason;
  if (why == reason::kMissingLibrary) {
    std::vector<Remedy> remedies;
    for (const Part* copy : finding.copies) {
      if (!file.facts->is_windows()) remedies.push_back(search_first(*copy));
    }
    std::ranges::copy(install_remedies(program, file, finding.library),
                      std::back_inserter(remedies));
    return remedies;
  }
  if (why == reason::kMissingSymbol) {
    if (!finding.copies.empty()) return {search_first(*finding.copies[0])};
    return {{Effort::install, format("Update {}.", finding.library)}};
  }
  if (why == reason::kMixedCudaMajors)
    return {{Effort::install, "Install builds for one CUDA major version."}};
  if (!finding.copies.empty()) {  // of libcuda
    return {{Effort::setting, format("Take that folder off the search path, or remove {}.",
                                     finding.copies[0]->shown())}};
  }
  if (why == reason::kBundledDriver) {
    return {{Effort::rebuild, "Leave libcuda out of the package. The flag for auditwheel:",
             "--exclude libcuda.so.1"}};
  }
  return {};
}

}  // namespace cuvet::advice
