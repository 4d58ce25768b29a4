#include "advice/library_remedies.hpp"

#include <algorithm>

#include "advice/package_remedies.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "model/library_name.hpp"
#include "rules/packages.hpp"
#include "rules/tables.hpp"

namespace cuvet::advice {
namespace {

void add_distinct(std::vector<std::string>& list, std::string item) {
  if (std::ranges::count(list, item) == 0) list.push_back(std::move(item));
}

int cuda_major_for(const Program& program, const Part& file, const std::string& name) {
  std::vector<int> majors = rules::cuda_majors_of(name);
  for (const Part& other : program.parts) {
    const auto& runtime = other.facts->runtime;
    const bool tells = other.package == file.package && runtime && runtime->version;
    if (majors.size() != 1 && tells) majors = {runtime->version->major};
  }
  return majors.empty() ? 12 : majors.back();
}

// From CUDA 13 on, the toolkit's own wheels carry no suffix.
std::string pip_name(const rules::CudaLibrary& library, int major) {
  const std::string_view pip = library.pip_package;
  if (pip.ends_with('*')) return format("{}{}", pip.substr(0, pip.size() - 1), major);
  return major >= 13 ? std::string(pip) : format("{}-cu{}", pip, major);
}

// With the version that a package asks for, or else with the major version in the library's name.
std::string pip_requirement(const Program& program, const std::string& name, int major) {
  const rules::CudaLibrary& library = *rules::find_cuda_library(name);
  std::string package = pip_name(library, major);
  for (const Package& asker : program.packages) {
    for (const Need& need : asker.needs) {
      if (need.applies && !need.requirement.specifier.empty() && need.requirement.name == package)
        return need.text();
    }
  }
  const auto number = Version::parse(split_library_name(name).number);
  const bool own_numbers = number && number->major > 0 && library.pip_package.ends_with('*');
  return own_numbers ? format("{}=={}.*", package, number->major) : package;
}

// "tensorflow[and-cuda]==2.20.0", which brings that wheel and the others in versions that fit.
std::optional<std::string> own_extra(const Part& file, const std::string& wheel) {
  if (file.owner == nullptr || file.owner->version.empty()) return std::nullopt;
  for (const Need& need : file.owner->needs) {
    const auto words = split_any(need.requirement.marker, " =\"'()");
    const auto mark = std::ranges::find(words, "extra");
    if (need.requirement.name == wheel && !need.applies && words.end() - mark > 1)
      return format("{}[{}]=={}", file.owner->name, mark[1], file.owner->version);
  }
  return std::nullopt;
}

// Where that wheel puts its libraries, under site-packages.
std::string wheel_folder(const rules::CudaLibrary& library, int major) {
  std::string name(library.pip_package.substr(0, library.pip_package.find("-cu*")));
  if (!name.starts_with("nvidia-")) return name + "/lib";
  if (major >= 13 && !library.pip_package.ends_with('*')) return format("nvidia/cu{}/lib", major);
  std::ranges::replace(name, '-', '_');
  return format("nvidia/{}/lib", name.substr(std::string_view("nvidia-").size()));
}

std::string folder_of_copy(const Part& copy) {
  return "/" + normal_path(folder_of(copy.place.path));
}

std::string export_command(const std::vector<std::string>& folders) {
  return format("export LD_LIBRARY_PATH={}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}",
                shell_word(join(folders, ":")));
}

Remedy search_first(const std::vector<const Part*>& copies) {
  std::vector<std::string> folders;
  for (const Part* copy : copies) add_distinct(folders, folder_of_copy(*copy));
  return {Effort::setting,
          copies.size() == 1 ? format("Have the loader find {}:", copies[0]->shown())
                             : "Have the loader find those libraries:",
          export_command(folders)};
}

// One step for all the libraries that a file lacks, since it loads only once it has them all.
class MissingLibraries {
 public:
  MissingLibraries(const Program& program, const FileResult& result) : file_(*result.file) {
    for (const Finding& finding : result.findings) {
      const rules::CudaLibrary* library = rules::find_cuda_library(finding.library);
      if (finding.reason != reason::kMissingLibrary || library == nullptr) continue;
      stale_cache_ |= finding.stale_cache;
      major_ = cuda_major_for(program, file_, finding.library);
      const bool is_toolkit = major_ < 12 && !library->pip_package.ends_with('*');
      add_distinct(conda_, is_toolkit ? format("cudatoolkit={}", major_)
                                      : std::string(library->conda_package));
      if (!finding.copies.empty() && !file_.facts->is_windows()) {
        copies_.push_back(finding.copies[0]);
        add_distinct(folders_, folder_of_copy(*finding.copies[0]));
        continue;
      }
      const auto extra = own_extra(file_, pip_name(*library, major_));
      add_distinct(pip_,
                   shell_word(extra.value_or(pip_requirement(program, finding.library, major_))));
      const std::string folder = wheel_folder(*library, major_);
      if (file_.python_root && !is_searched(finding.library, folder))
        add_distinct(folders_,
                     (file_.place.tree == kDisk ? "" : "/") + *file_.python_root + folder);
    }
  }

  std::vector<Remedy> remedies() const {
    std::vector<Remedy> all;
    if (stale_cache_)
      all.push_back({Effort::setting, "Bring the loader's cache up to date:", "sudo ldconfig"});
    if (pip_.empty()) {
      all.push_back(search_first(copies_));
    } else if (major_ >= 11) {
      all.push_back(from_pypi());
    }
    const bool versioned = std::ranges::any_of(
        conda_, [](const std::string& name) { return name.starts_with("cudatoolkit"); });
    all.push_back({Effort::install, "Install from conda-forge:",
                   format("conda install -c conda-forge {}{}", join(conda_, " "),
                          versioned ? "" : format(" cuda-version={}", major_))});
    return all;
  }

 private:
  bool is_searched(const std::string& name, const std::string& folder) const {
    if (file_.owner != nullptr && file_.owner->preload == Preload::yes) return true;
    const auto& dependencies = file_.links.value().dependencies;
    const auto dependency = std::ranges::find(dependencies, name, &Dependency::name);
    return std::ranges::any_of(dependency->searched, [&](const std::string& searched) {
      return normal_path(searched).ends_with(folder);
    });
  }

  Remedy from_pypi() const {
    const std::string command = "pip install " + join(pip_, " ");
    const bool installed = file_.place.tree == kDisk || file_.tree->is_image();
    if (file_.python_root && folders_.empty())
      return {Effort::install, "Install from PyPI:", command};
    if (!file_.python_root || !installed || file_.facts->is_windows()) {
      return {Effort::install,
              format("Install from PyPI, and put the folders that it fills on {}:",
                     file_.facts->is_windows() ? "PATH" : "LD_LIBRARY_PATH"),
              command};
    }
    return {Effort::install,
            "Install from PyPI. The package does not look there, so tell the loader too:",
            format("{} && {}", command, export_command(folders_))};
  }

  const Part& file_;
  int major_ = 0;
  bool stale_cache_ = false;
  std::vector<const Part*> copies_;
  std::vector<std::string> folders_;
  std::vector<std::string> pip_;
  std::vector<std::string> conda_;
};

}  // namespace

std::vector<Remedy> library_remedies(const Program& program, const FileResult& result,
                                     const Finding& finding) {
  const Reason why = finding.reason;
  if (auto remedies = package_remedies(*result.file, finding); !remedies.empty()) return remedies;
  if (why == reason::kMissingLibrary) {
    const std::string_view provider = rules::provider_of(finding.library);
    if (provider.empty()) return MissingLibraries(program, result).remedies();
    return {
        {Effort::install,
         format("Install a CUDA build of {}, of the release that this was built for.", provider)}};
  }
  if (why == reason::kNeedsPreload)
    return {{Effort::setting, "Call this before anything else uses the package:", finding.library},
            search_first(finding.copies)};
  if (why == reason::kMissingSymbol || why == reason::kMixedCudnn || why == reason::kCudnnTooOld) {
    if (!finding.copies.empty()) return {search_first(finding.copies)};
    if (finding.library.empty())
      return {{Effort::rebuild, "Get or make a build that links to the library with that symbol."}};
    return {{Effort::install,
             format("Install the {} that this file was built with.", finding.library)}};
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
