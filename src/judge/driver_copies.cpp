#include "judge/driver_copies.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "rules/target.hpp"

namespace cuvet::judge {
namespace {

// The release that a copy is named after: libcuda.so.535.104.05.
std::optional<DriverInfo> release_named(std::string_view real_path) {
  const std::string text = split_library_name(base_name(real_path)).number;
  const auto number = DriverNumber::parse(text);
  if (!number || number->parts[0] > 999 || rules::branch_of(number->parts[0]) == nullptr)
    return std::nullopt;
  return rules::parse_driver(text);
}

bool is_compat(std::string_view real_path) {
  return contains(real_path, "/compat") && release_named(real_path);
}

// Forward compatibility is for data-centre GPUs. A bare capability could be either.
bool is_consumer_gpu(const Gpu& gpu) {
  const std::string name = lower(gpu.name);
  return contains(name, "geforce") || contains(name, "titan") || contains(name, "gtx");
}

// The error that a compat libcuda of this release gives on the target; 0 if it works.
int compat_error(const DriverInfo& release, const Target& target) {
  if (target.driver.assumed)
    return is_consumer_gpu(target.gpu) ? cuda_error::kCompatNotSupported : 0;
  if (release.branch.number < target.driver.branch.number) return cuda_error::kDriverMismatch;
  return release.branch.number > target.driver.branch.number && is_consumer_gpu(target.gpu)
             ? cuda_error::kCompatNotSupported
             : 0;
}

std::string compat_trouble(int error, const DriverInfo& release) {
  return format("libcuda {}, {}", release.text,
                error == cuda_error::kDriverMismatch
                    ? "which is older than the host's driver"
                    : "but forward compatibility is only for data-centre GPUs");
}

// Wherever it was copied to, WSL's libcuda names the library that it hands its calls to.
bool is_stub(const Part& copy) {
  return is_stub_driver(copy.real_path, copy.facts->size) &&
         std::ranges::none_of(copy.facts->named_libraries, [](const std::string& name) {
           return name.starts_with("libdxcore");
         });
}

// In an image, the container runtime rewrites the loader's cache; only the other ways are certain.
bool is_certain(const Dependency& dependency) {
  return !dependency.file->tree->is_image() || dependency.via == Via::library_path ||
         dependency.via == Via::rpath || dependency.via == Via::runpath;
}

const Dependency* driver_dependency(const Part& file) {
  if (!file.links) return nullptr;
  const std::vector<Dependency>& all = file.links->dependencies;
  const auto found = std::ranges::find_if(
      all, [](const Dependency& d) { return d.file != nullptr && is_driver_library(d.name); });
  return found == all.end() ? nullptr : &*found;
}

std::optional<Finding> loaded_copy_finding(const Dependency& dependency, const Target& target,
                                           const JudgeOptions& options) {
  const Part& copy = *dependency.file;
  const std::string& real = copy.real_path;
  if (copy.place.tree == kDisk && real == options.working_driver) return std::nullopt;
  const bool certain = is_certain(dependency);
  const auto release = release_named(real);
  Finding finding{reason::kStubDriver, certain ? Severity::error : Severity::warning,
                  Basis::documented};
  if (is_stub(copy)) {
    finding.message =
        "it loads a stub libcuda, which is only for linking, in place of the driver's";
    finding.error = cuda_error::kStubLibrary;
  } else if (is_compat(real)) {
    finding.error = certain ? compat_error(release.value(), target) : 0;
    if (finding.error == 0) return std::nullopt;
    finding.reason = reason::kCompatDriver;
    finding.message = "it loads a compat " + compat_trouble(finding.error, release.value());
  } else if (copy.python_root && (!release || release->text != target.driver.text)) {
    finding.reason = reason::kBundledDriver;
    finding.message =
        "it loads a libcuda from a package, which works only with the very driver release that it "
        "came from";
    finding.error = cuda_error::kDriverMismatch;
  } else {
    return std::nullopt;
  }
  finding.evidence = {"loaded: " + copy.shown(), "found through " + dependency.found_by()};
  if (!certain)
    finding.evidence.emplace_back("unless the container runtime puts the host's libcuda before it");
  finding.copies = {&copy};
  return finding;
}

std::optional<Finding> own_finding(const Part& copy, const Target& target) {
  const std::string& real = copy.real_path;
  if (copy.python_root && !contains(real, "/stubs/")) {
    const bool stub = is_stub(copy);
    return Finding{
        reason::kBundledDriver, Severity::warning, Basis::documented,
        format("the package bundles {}libcuda; whatever loads it misses the driver's own",
               stub ? "a stub " : ""),
        stub ? cuda_error::kStubLibrary : cuda_error::kDriverMismatch};
  }
  if (!copy.tree->is_image() || !is_compat(real)) return std::nullopt;
  const DriverInfo release = release_named(real).value();
  if (const int error = compat_error(release, target)) {
    return Finding{reason::kCompatDriver,
                   Severity::warning,
                   Basis::documented,
                   "the image has a compat " + compat_trouble(error, release),
                   error,
                   {"this matters only if the container runtime uses that copy"}};
  }
  if (release.branch.number <= target.driver.branch.number) return std::nullopt;
  return Finding{reason::kCompatDriver, Severity::warning, Basis::documented,
                 format("the image has a compat libcuda {}; if the container runtime uses it, "
                        "check again with --driver {}",
                        release.text, release.text)};
}

}  // namespace

bool is_stub_driver(std::string_view real_path, uint64_t size) {
  return size < 2 * kMiB && !release_named(real_path) && !contains(real_path, "/wsl/");
}

std::vector<Finding> driver_copy_findings(const Part& file, const Target& target,
                                          const JudgeOptions& options) {
  std::optional<Finding> finding;
  if (file.facts->is_windows()) return {};
  if (is_driver_library(file.facts->library_name())) {
    finding = own_finding(file, target);
  } else if (const Dependency* dependency = driver_dependency(file)) {
    finding = loaded_copy_finding(*dependency, target, options);
  }
  return finding ? std::vector{std::move(*finding)} : std::vector<Finding>{};
}

std::optional<DriverInfo> compat_driver(const Program& program, size_t tree, const Target& target) {
  for (const Part& file : program.parts) {
    const Dependency* dependency = file.place.tree == tree ? driver_dependency(file) : nullptr;
    if (dependency == nullptr) continue;
    const Part& copy = *dependency->file;
    const std::string& real = copy.real_path;
    if (!is_compat(real) || !is_certain(*dependency)) return std::nullopt;
    auto release = release_named(real);
    const bool helps =
        compat_error(release.value(), target) == 0 && release->cuda() > target.driver.cuda();
    return helps ? release : std::nullopt;
  }
  return std::nullopt;
}

std::optional<Finding> declared_floor_finding(const Tree& image, const TargetResult& result) {
  const auto variable = image.environment.find("NVIDIA_REQUIRE_CUDA");
  const size_t at =
      variable == image.environment.end() ? std::string::npos : variable->second.find("cuda>=");
  if (at == std::string::npos) return std::nullopt;
  const std::string_view rest = std::string_view(variable->second).substr(at + 6);
  const auto declared = Version::parse(rest.substr(0, rest.find_first_of(" ,")));
  if (!declared) return std::nullopt;
  const DriverBranch* branch = rules::first_branch_for_cuda(*declared);
  const DriverBranch* computed =
      result.min_driver ? rules::branch_of(rules::branch_number(*result.min_driver)) : nullptr;
  Finding finding{
      reason::kDeclaredFloor, Severity::note, Basis::documented,
      format("{} declares cuda>={}{}; its content needs {}", image.location.str(), declared->str(),
             branch == nullptr ? "" : format(" (driver {})", branch->number),
             computed == nullptr
                 ? "more than a driver can give"
                 : format("CUDA {} (driver {})", computed->cuda.str(), result.min_driver->text))};
  if (result.target.driver.cuda() < *declared) {
    finding.severity = Severity::warning;
    finding.evidence.emplace_back(
        "NVIDIA's container runtime refuses to start it on this driver, unless another clause of "
        "NVIDIA_REQUIRE_CUDA admits the GPU and branch");
  }
  return finding;
}

}  // namespace cuvet::judge
