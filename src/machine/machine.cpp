#include "machine/machine.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <array>
#include "base/format.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "judge/driver_copies.hpp"
#include "platform/file.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"
#include "platform/system.hpp"
#include "rules/target.hpp"

namespace cuvet::machine {
namespace {

namespace fs = std::filesystem;

bool path_exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::set<fs::path> entries_of(const fs::path& folder) {
  std::error_code error;
  std::set<fs::path> entries;
  for (fs::directory_iterator it(folder, error), end; it != end; it.increment(error))
    entries.insert(it->path());
  return entries;
}

std::vector<Platform> find_platforms() {
  if (kIsWindows) return {Platform::windows};
  std::vector<Platform> kinds;
  const auto variables = {"KUBERNETES_SERVICE_HOST", "APPTAINER_CONTAINER", "SINGULARITY_CONTAINER",
                          "container"};
  if (path_exists("/.dockerenv") || path_exists("/run/.containerenv") ||
      std::ranges::any_of(variables, [](const char* name) {
        return platform::environment_variable(name).has_value();
      })) {
    kinds.push_back(Platform::container);
  }
  if (path_exists("/dev/dxg") ||
      contains(lower(platform::read_small_file("/proc/sys/kernel/osrelease").value_or("")),
               "microsoft")) {
    kinds.push_back(Platform::wsl);
  }
  if (path_exists("/etc/nv_tegra_release")) kinds.push_back(Platform::jetson);
  return kinds;
}

std::string kernel_driver_release() {
  if (kIsWindows) return {};
  const std::string text = platform::read_small_file("/proc/driver/nvidia/version").value_or("");
  for (const std::string_view word : split_any(split(text, '\n')[0], " ")) {
    const auto number = DriverNumber::parse(word);
    if (number && number->given > 1) return std::string(word);
  }
  return {};
}

std::vector<DriverCopy> find_driver_copies(const DriverProbe& probe) {
  std::vector<DriverCopy> copies;
  if (kIsWindows && !probe.library.empty())
    copies.push_back({.path = probe.library, .release = probe.release(), .loads = true});
  if (kIsWindows) return copies;
  std::set<fs::path> seen;
  const std::string library_path = platform::environment_variable("LD_LIBRARY_PATH").value_or("");
  const auto add = [&](const fs::path& path, bool on_library_path) {
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    if (error || !seen.insert(real).second) return;
    const bool loads = real.string() == probe.real_library();
    const bool works = loads && probe.init_error == 0 && probe.trouble == ProbeTrouble::none;
    const bool stub = (loads && probe.init_error == cuda_error::kStubLibrary) ||
                      (!works && judge::is_stub_driver(real.string(), fs::file_size(real, error)));
    const std::string number = split_library_name(real.filename().string()).number;
    copies.push_back({.path = path.string(),
                      .kind = stub                                 ? DriverKind::stub
                              : contains(real.string(), "/compat") ? DriverKind::compat
                                                                   : DriverKind::driver,
                      .release = number.size() > 4 ? number : "",
                      .on_library_path = on_library_path,
                      .loads = loads});
  };
  for (const std::string_view folder : split_any(library_path, ":")) {
    for (const char* name : {"libcuda.so.1", "libcuda.so"}) add(fs::path(folder) / name, true);
  }
  add(probe.library, false);
  for (const char* folder :
       {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib",
        "/usr/lib/wsl/lib", "/usr/local/nvidia/lib64", "/usr/lib/aarch64-linux-gnu/tegra",
        "/usr/lib/aarch64-linux-gnu/nvidia", "/usr/local/cuda/compat"}) {
    add(fs::path(folder) / "libcuda.so.1", false);
  }
  return copies;
}

OpenClDriver describe_opencl(std::string_view library) {
  const std::string name = lower(base_name(library));
  if (contains(name, "nvidia")) return {std::string(library), true, "CUDA_VISIBLE_DEVICES"};
  return {std::string(library), false,
          contains(name, "pocl")
              ? "POCL_DEVICES (its CUDA devices, if it has any, follow CUDA_VISIBLE_DEVICES)"
          : contains(name, "amdocl")  ? "GPU_DEVICE_ORDINAL"
          : contains(name, "igdrcl")  ? "ZE_AFFINITY_MASK"
          : contains(name, "rusticl") ? "RUSTICL_ENABLE"
                                      : "OCL_ICD_VENDORS, set to a folder without its .icd file"};
}

std::vector<OpenClDriver> find_opencl_drivers() {
  const std::string listed = platform::environment_variable("OCL_ICD_FILENAMES").value_or("");
  std::set<std::string> libraries;
  for (const std::string_view library : split_any(listed, kPathSeparator))
    libraries.emplace(library);
  for (const fs::path& file : entries_of(
           platform::environment_variable("OCL_ICD_VENDORS").value_or("/etc/OpenCL/vendors"))) {
    if (file.extension() == ".icd")
      libraries.emplace(trim(platform::read_small_file(file.string()).value_or("")));
  }
  libraries.erase("");
  std::vector<OpenClDriver> drivers;
  std::ranges::transform(libraries, std::back_inserter(drivers), describe_opencl);
  return drivers;
}

Identity find_identity() {
  const auto variable = [](const char* name) {
    return platform::environment_variable(name).value_or("");
  };
  return {.home = platform::with_slashes(variable(kIsWindows ? "USERPROFILE" : "HOME")),
          .host = platform::host_name(),
          .users = {platform::account_name(), variable("USER"), variable("LOGNAME")}};
}

}  // namespace

const char* name_of(DriverKind kind) {
  return kind == DriverKind::stub ? "stub" : kind == DriverKind::compat ? "compat" : "driver";
}

const char* name_of(Platform platform) {
  return std::array{"container", "WSL", "Jetson", "Windows"}.at(static_cast<size_t>(platform));
}

const DriverCopy* ThisMachine::loaded_copy() const {
  const auto found = std::ranges::find(copies, true, &DriverCopy::loads);
  return found == copies.end() ? nullptr : &*found;
}

std::optional<size_t> ThisMachine::ordinal_of(const ProbedGpu& gpu) const {
  // Without a variable the two lists are one. With it, a driver that gives no UUIDs leaves the
  // name.
  if (variables.count("CUDA_VISIBLE_DEVICES") == 0) return &gpu - gpus.data();
  const auto found = std::ranges::find_if(probe.gpus, [&](const ProbedGpu& other) {
    return other.uuid == gpu.uuid && other.name == gpu.name;
  });
  return found == probe.gpus.end() ? std::nullopt
                                   : std::optional<size_t>(found - probe.gpus.begin());
}

bool ThisMachine::is(Platform platform) const {
  return std::ranges::count(platforms, platform) > 0;
}

bool has_gpu_hardware() {
  if (kIsWindows) return false;
  if (path_exists("/dev/nvidiactl") || path_exists("/dev/nvhost-gpu")) return true;
  // A container sees the host's PCI devices, also those that it was not given.
  if (std::ranges::count(find_platforms(), Platform::container) > 0) return false;
  return std::ranges::any_of(entries_of("/sys/bus/pci/devices"), [](const fs::path& device) {
    const auto says = [&](const char* name, const char* start) {
      return platform::read_small_file((device / name).string()).value_or("").starts_with(start);
    };
    return says("vendor", "0x10de") && says("class", "0x03");
  });
}

ThisMachine examine_machine() { return examine_machine(probe_driver({.jit_libraries = true})); }

ThisMachine examine_machine(DriverProbe probe) {
  const Environment environment = platform::current_environment();
  ThisMachine machine{.platforms = find_platforms(), .probe = std::move(probe)};
  for (const char* name :
       {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT",
        "CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT", "CUDA_MODULE_LOADING"}) {
    if (const auto found = environment.find(name); found != environment.end())
      machine.variables.insert(*found);
  }
  const bool filtered = machine.variables.count("CUDA_VISIBLE_DEVICES") > 0 ||
                        machine.variables.count("CUDA_DEVICE_ORDER") > 0;
  machine.gpus = filtered && machine.probe.trouble == ProbeTrouble::none
                     ? probe_driver({.every_gpu = true}).gpus
                     : machine.probe.gpus;
  machine.kernel_release = kernel_driver_release();
  machine.copies = find_driver_copies(machine.probe);
  machine.toolkits = find_compilers();
  machine.cache = JitCache::on_this_machine(environment, machine.is(Platform::jetson));
  machine.opencl = find_opencl_drivers();
  machine.identity = find_identity();
  return machine;
}

}  // namespace cuvet::machine
