#include "rules/library_packages.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "model/library_name.hpp"
#include "rules/tables.hpp"

namespace cuvet::rules {
namespace {

// Where that wheel puts its libraries, under site-packages.
std::string wheel_folder(const CudaLibrary& library, int major) {
  std::string name(library.pip_package.substr(0, library.pip_package.find("-cu*")));
  if (!name.starts_with("nvidia-")) return name + "/lib";
  if (major >= 13 && !library.pip_package.ends_with('*')) return format("nvidia/cu{}/lib", major);
  std::ranges::replace(name, '-', '_');
  return format("nvidia/{}/lib", name.substr(std::string_view("nvidia-").size()));
}

std::string toolkit_package(int major, std::string_view version) {
  return format("{}={}", major < 12 ? "cudatoolkit" : "cuda-version", version);
}

// cuDNN and its like have releases of their own, each built for several CUDA majors.
LibraryPackages separate_library(const CudaLibrary& library, int number, int major) {
  const std::string_view pip = library.pip_package;
  const bool has_wheel = major >= 11 && (number == 0 || number >= library.first_wheel);
  return {has_wheel ? format("{}{}", pip.substr(0, pip.size() - 1), major) : "",
          number > 0 ? format("=={}.*", number) : "",
          wheel_folder(library, major),
          {format("{}{}", library.conda_package, number > 0 ? format("={}", number) : "")}};
}

}  // namespace

LibraryPackages packages_with(const std::string& name, std::optional<int> cuda_major,
                              std::optional<Version> driver) {
  const CudaLibrary& library = *find_cuda_library(name);
  const std::string number = split_library_name(name).number;
  const Version version = Version::parse(number).value_or(Version());
  if (library.pip_package.ends_with('*')) {
    LibraryPackages packages = separate_library(library, version.major, cuda_major.value_or(12));
    if (cuda_major)
      packages.conda.push_back(toolkit_package(*cuda_major, std::to_string(*cuda_major)));
    return packages;
  }
  // A soname with a minor is that toolkit's, unless later ones kept it: libcudart.so.11.0.
  const std::vector<int> majors = cuda_majors_of(name);
  const bool has_minor = contains(number, ".") && find_toolkit(version) != nullptr;
  const int major = has_minor                                                     ? version.major
                    : majors.size() == 1 && (majors[0] != 10 || cuda_major != 11) ? majors[0]
                    : majors.empty() || std::ranges::count(majors, cuda_major) > 0 ||
                            (majors[0] == 10 && cuda_major == 11)
                        ? cuda_major.value_or(12)
                        : majors.back();
  const auto last =
      std::ranges::find(library.soname_numbers, major, &std::pair<int, std::string_view>::first);
  const bool is_the_last = number.empty() || library.soname_numbers.empty() ||
                           (last != library.soname_numbers.end() && last->second == number);
  const bool is_exact = has_minor && (!is_the_last || major < 11);
  // Otherwise a soname that the major's last toolkit lacks is from its first: libcusolver.so.10.
  const std::string toolkit = is_exact      ? version.str()
                              : is_the_last ? std::to_string(major)
                                            : format("{}.0", major);
  LibraryPackages packages{.folder = wheel_folder(library, major)};
  if (major >= 12) packages.conda.emplace_back(library.conda_package);
  packages.conda.push_back(toolkit_package(major, toolkit));
  if (major >= library.first_wheel && (is_the_last || (has_minor && version >= Version{11, 7}))) {
    // From CUDA 13 on, the toolkit's own wheels carry no suffix.
    packages.wheel = major >= 13 ? std::string(library.pip_package)
                                 : format("{}-cu{}", library.pip_package, major);
    if (is_exact) packages.wheel_version = format("=={}.*", version.str());
    if (major >= 13 && version.major == major) packages.wheel_version = format("=={}.*", major);
  }
  const auto is_too_new = [&](const Toolkit& each) {
    return each.cuda.major == major && each.cuda > driver;
  };
  if (library.name == "nvrtc" && major >= 12 && driver && driver->major == major &&
      std::ranges::any_of(toolkits(), is_too_new)) {
    packages.wheel_version = format(">={0},<{0}.{1}", major, driver->minor + 1);
    packages.conda.back() = format("cuda-version>={},<={}", major, driver->str());
  }
  return packages;
}

}  // namespace cuvet::rules
