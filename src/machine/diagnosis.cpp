#include "machine/diagnosis.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "driver/api.hpp"
#include "machine/host_compiler.hpp"
#include "machine/visible_devices.hpp"
#include "platform/process.hpp"
#include "rules/target.hpp"
#include "worker/protocol.hpp"

namespace cuvet::machine {
namespace {

class Doctor {
 public:
  explicit Doctor(const ThisMachine& machine) : machine_(machine), probe_(machine.probe) {}

  std::vector<Finding> run() {
    check_driver();
    check_idle_stubs();
    check_selection();
    check_jit();
    for (const ToolkitProgram& toolkit : machine_.toolkits) check_toolkit(toolkit);
    std::ranges::stable_sort(findings_, std::greater(), &Finding::severity);
    return std::move(findings_);
  }

 private:
  void add(Severity severity, Reason reason, std::string message, Remedy remedy, int error = 0,
           Basis basis = Basis::documented) {
    findings_.push_back({.reason = reason,
                         .severity = severity,
                         .basis = basis,
                         .message = std::move(message),
                         .error = error,
                         .remedies = {std::move(remedy)}});
  }

  Remedy get_a_driver() const {
    if (machine_.is(Platform::container))
      return {Advice::give_container_gpus, {action::Configure{"--gpus all"}}};
    if (machine_.is(Platform::wsl))
      return {Advice::install_windows_driver, {action::UpdateDriver{}}};
    if (machine_.is(Platform::jetson))
      return {Advice::install_jetpack,
              {action::UpdateDriver{}, action::RunLine{"sudo apt install nvidia-jetpack"}}};
    return {machine_.kernel_release.empty() ? Advice::install_any_driver : Advice::install_libcuda,
            {action::UpdateDriver{}},
            {machine_.kernel_release}};
  }

  static Remedy avoid(const DriverCopy& copy) {
    const std::string folder(folder_of(copy.path));
    if (!copy.on_library_path)
      return {Advice::hide_configured_library, {action::Configure{}}, {copy.path}};
    const std::string all = platform::environment_variable("LD_LIBRARY_PATH").value_or("");
    std::vector<std::string> rest;
    for (const std::string_view entry : split_any(all, ":")) {
      if (normal_path(entry) != normal_path(folder)) rest.emplace_back(entry);
    }
    return {Advice::shorten_library_path,
            {rest.empty() ? Action(action::UnsetVariables{{"LD_LIBRARY_PATH"}})
                          : action::SetVariable{"LD_LIBRARY_PATH", join(rest, ":")}},
            {folder}};
  }

  // The libcuda that Windows gives WSL, if it is there and is not the one that loads.
  const DriverCopy* hidden_by_a_linux_driver() const {
    const auto is_wsls = [](const DriverCopy& copy) { return contains(copy.path, "/wsl/"); };
    const DriverCopy* loaded = machine_.loaded_copy();
    const auto found = std::ranges::find_if(machine_.copies, is_wsls);
    return loaded == nullptr || is_wsls(*loaded) || found == machine_.copies.end() ? nullptr
                                                                                   : &*found;
  }

  void check_driver() {
    const DriverCopy* copy = machine_.loaded_copy();
    const int error = probe_.init_error;
    const std::string release = probe_.release();
    const bool differs = probe_.stated_release.empty() && !release.empty() &&
                         !machine_.kernel_release.empty() && release != machine_.kernel_release;
    if (probe_.library.empty() && probe_.trouble != ProbeTrouble::hung_or_crashed) {
      add(Severity::error, reason::kNoDriver, probe_.why_no_gpu(), get_a_driver(),
          cuda_error::kInsufficientDriver, Basis::measured);
    } else if (copy != nullptr && copy->kind == DriverKind::stub) {
      add(Severity::error, reason::kStubDriver,
          format("the libcuda that loads is a stub, which is only for linking: {}", copy->path),
          avoid(*copy), cuda_error::kStubLibrary, Basis::measured);
    } else if (probe_.trouble != ProbeTrouble::none) {
      add(Severity::error, reason::kDriverUnresponsive, probe_.failure,
          {Advice::look_for_failed_gpu,
           {action::UpdateDriver{},
            action::RunLine{kIsWindows ? "Get-WinEvent -ProviderName nvlddmkm -MaxEvents 20"
                                       : "sudo dmesg | grep -E 'NVRM|Xid'"}}},
          0, Basis::measured);
    } else if (error != 0 && machine_.gpus.empty() && copy != nullptr &&
               copy->kind == DriverKind::compat) {
      add(Severity::error, reason::kCompatDriver,
          format("the compat libcuda {} does not suit this GPU or kernel driver {}", release,
                 machine_.kernel_release),
          avoid(*copy), error, Basis::measured);
    } else if (machine_.gpus.empty() && copy != nullptr && hidden_by_a_linux_driver() != nullptr) {
      add(Severity::error, reason::kDriverMismatch,
          format("{} is a Linux driver's, which finds no GPU in WSL, and it hides {} from Windows",
                 copy->path, hidden_by_a_linux_driver()->path),
          avoid(*copy), error, Basis::inferred);
    } else if (machine_.gpus.empty() && (differs || error == cuda_error::kDriverMismatch)) {
      add(Severity::error, reason::kDriverMismatch,
          std::string(trim(format("libcuda {} does not match the kernel driver {}", release,
                                  machine_.kernel_release))),
          {Advice::restart_after_update, {action::UpdateDriver{}}}, error, Basis::measured);
    } else if (machine_.gpus.empty()) {
      add(Severity::error, reason::kNoGpu, probe_.why_no_gpu(),
          error == 802 ? Remedy{Advice::start_fabric_manager,
                                {action::RunLine{"sudo systemctl start nvidia-fabricmanager"}}}
          : machine_.is(Platform::container)
              ? get_a_driver()
              : Remedy{Advice::look_at_kernel_driver, {action::RunLine{"nvidia-smi"}}},
          error, Basis::measured);
    }
  }

  void check_idle_stubs() {
    for (const DriverCopy& copy : machine_.copies) {
      if (copy.kind != DriverKind::stub || copy.loads || !copy.on_library_path) continue;
      add(Severity::warning, reason::kStubDriver,
          format("the stub {} is on LD_LIBRARY_PATH; a program that opens it by that name gets no "
                 "driver",
                 copy.path),
          avoid(copy), cuda_error::kStubLibrary);
    }
  }

  void check_selection() {
    const auto order = machine_.variables.find("CUDA_DEVICE_ORDER");
    if (order != machine_.variables.end() && order->second != "PCI_BUS_ID" &&
        order->second != "FASTEST_FIRST") {
      add(probe_.gpus.empty() ? Severity::error : Severity::warning, reason::kDeviceSelection,
          format("CUDA_DEVICE_ORDER is '{}', but takes only PCI_BUS_ID or FASTEST_FIRST",
                 order->second),
          {Advice::number_gpus_by_bus, {action::SetVariable{"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}},
          probe_.init_error);
    }
    const auto visible = machine_.variables.find("CUDA_VISIBLE_DEVICES");
    if (visible == machine_.variables.end() || machine_.gpus.empty()) return;
    std::vector<std::string> uuids;
    for (const ProbedGpu& gpu : machine_.gpus)
      uuids.push_back(gpu.uuid.empty() ? "GPU-" : gpu.uuid);
    // The driver says whether anything is visible; the rules only say why not.
    const bool none = probe_.gpus.empty();
    std::string trouble =
        contains(visible->second, "MIG-") ? "" : select_devices(visible->second, uuids).trouble;
    if (none && trouble.empty()) trouble = "it selects no GPU";
    if (trouble.empty()) return;
    add(none ? Severity::error : Severity::warning, reason::kDeviceSelection,
        format("CUDA_VISIBLE_DEVICES is '{}': {}", visible->second, trouble),
        {Advice::show_every_gpu, {action::UnsetVariables{{"CUDA_VISIBLE_DEVICES"}}}},
        probe_.init_error, Basis::measured);
  }

  void check_jit() {
    const JitSettings jit = JitSettings::from(machine_.variables);
    if (jit.disable) {
      add(Severity::warning, reason::kJitDisabled,
          "PTX JIT is switched off, so programs without a cubin for the GPU fail", allow_jit(),
          cuda_error::kJitDisabled);
    }
    if (jit.force) {
      add(Severity::warning, reason::kJitForced,
          "cubins are ignored, so programs start slowly, and fail if they have no PTX",
          use_cubins());
    }
    // Windows and WSL keep these in the driver store, where only the driver finds them.
    if (!kIsWindows && !machine_.gpus.empty() && !machine_.is(Platform::wsl) &&
        !probe_.has_ptx_compiler()) {
      add(Severity::warning, reason::kJitLibraryMissing,
          format("{} is missing, so PTX cannot be compiled", worker::kPtxJitLibrary),
          {Advice::install_jit_library, {action::Install{}}}, 221);
    }
    std::ranges::move(cache_findings(machine_.cache, 0), std::back_inserter(findings_));
  }

  void check_toolkit(const ToolkitProgram& toolkit) {
    if (auto finding = host_compiler_finding(toolkit)) findings_.push_back(std::move(*finding));
    if (!toolkit.version || !machine_.has_driver()) return;
    const Version version = *toolkit.version;
    const std::string name = format("toolkit {} ({})", version.str(), toolkit.path);
    const auto lacking = std::ranges::find_if(machine_.gpus, [&](const ProbedGpu& gpu) {
      return rules::find_architecture(gpu.cc()) != nullptr &&
             !rules::toolkit_targets(version, {gpu.cc()});
    });
    if (lacking != machine_.gpus.end()) {
      add(Severity::warning, reason::kCompilerLacksGpu,
          format("{} cannot target {}", name, lacking->name),
          {.advice = Advice::install_compiler,
           .actions = {action::Install{}},
           .names = {"toolkit", rules::toolkit_range(lacking->cc())},
           .toolkit = std::min(
               probe_.cuda,
               rules::find_architecture(lacking->cc())->last_toolkit.value_or(probe_.cuda))});
    }
    const DriverSuits suits = suits_driver(version, probe_.cuda);
    if (suits == DriverSuits::yes) return;
    add(Severity::warning, reason::kCompilerTooNew,
        format("{} is newer than this CUDA {} driver: {}", name, probe_.cuda.str(),
               suits == DriverSuits::no ? "its programs will not start"
                                        : "its cubins run, but its PTX does not"),
        {.advice = Advice::update_driver_or_toolkit,
         .actions = {action::UpdateDriver{}},
         .names = {probe_.cuda.str()},
         .toolkit = probe_.cuda},
        suits == DriverSuits::no ? cuda_error::kInsufficientDriver
                                 : cuda_error::kUnsupportedPtxVersion);
  }

  const ThisMachine& machine_;
  const DriverProbe& probe_;
  std::vector<Finding> findings_;
};

GpuLimits limits_of(const ProbedGpu& gpu) {
  using namespace driver::device_attribute;
  const auto axes = [&](int x) {
    return std::array{gpu.attribute(x), gpu.attribute(x + 1), gpu.attribute(x + 2)};
  };
  return {.multiprocessors = gpu.attribute(kMultiprocessors),
          .threads_per_block = gpu.attribute(kThreadsPerBlock),
          .threads_per_multiprocessor = gpu.attribute(kThreadsPerMultiprocessor),
          .warp_size = gpu.attribute(kWarpSize),
          .block = axes(kBlockX),
          .grid = axes(kGridX),
          .registers_per_block = gpu.attribute(kRegistersPerBlock),
          .shared_bytes_per_block = gpu.attribute(kSharedPerBlock),
          .shared_bytes_per_block_opt_in = gpu.attribute(kSharedPerBlockOptIn),
          .shared_bytes_per_multiprocessor = gpu.attribute(kSharedPerMultiprocessor),
          .constant_bytes = gpu.attribute(kConstantMemory),
          .l2_cache_bytes = gpu.attribute(kL2Cache)};
}

ExaminedGpu examine_gpu(const ProbedGpu& gpu, const ThisMachine& machine) {
  const DriverBranch& last = rules::last_branch_for(Gpu::of(gpu.cc()));
  const rules::Architecture* known = rules::find_architecture(gpu.cc());
  return {.name = gpu.name,
          .cc = gpu.cc(),
          .memory_bytes = gpu.memory_bytes,
          .ordinal = machine.ordinal_of(gpu),
          .unified_addressing = gpu.attribute(driver::device_attribute::kUnifiedAddressing) != 0,
          .limits = limits_of(gpu),
          .last_driver =
              &last == &rules::driver_branches().back() ? std::nullopt : std::optional(last.number),
          .last_toolkit = known == nullptr ? std::nullopt : known->last_toolkit};
}

std::optional<ToolkitFit> fit_of(const ToolkitProgram& toolkit, const ThisMachine& machine) {
  if (!toolkit.version || machine.gpus.empty()) return std::nullopt;
  const Version version = *toolkit.version;
  const auto targeted = [&](const ProbedGpu& gpu) {
    return rules::toolkit_targets(version, {gpu.cc()});
  };
  return ToolkitFit{.targets_every_gpu = std::ranges::all_of(machine.gpus, targeted),
                    .suits_driver = suits_driver(version, machine.probe.cuda)};
}

}  // namespace

const char* name_of(DriverSuits suits) {
  return suits == DriverSuits::yes ? "yes" : suits == DriverSuits::no ? "no" : "cubins only";
}

DriverSuits suits_driver(Version toolkit, Version driver) {
  if (toolkit <= driver) return DriverSuits::yes;
  if (toolkit.major != driver.major || driver.major < 11) return DriverSuits::no;
  const rules::Toolkit* known = rules::find_toolkit(toolkit);  // 12.6 writes the same PTX as 12.5
  return known != nullptr && known->isa <= rules::driver_for_cuda(driver).branch.max_isa
             ? DriverSuits::yes
             : DriverSuits::cubins_only;
}

Diagnosis diagnose(ThisMachine machine) {
  Diagnosis diagnosis{.findings = Doctor(machine).run()};
  if (machine.has_driver()) diagnosis.driver = machine.probe.driver();
  for (const ProbedGpu& gpu : machine.gpus) diagnosis.gpus.push_back(examine_gpu(gpu, machine));
  for (const ToolkitProgram& toolkit : machine.toolkits)
    diagnosis.toolkits.push_back({.program = toolkit, .fit = fit_of(toolkit, machine)});
  diagnosis.machine = std::move(machine);
  return diagnosis;
}

std::vector<Finding> driver_failures(const DriverProbe& probe) {
  const bool driverless =
      probe.trouble == ProbeTrouble::no_library || probe.init_error == cuda_error::kStubLibrary;
  if (driverless && !has_gpu_hardware()) return {};
  const ThisMachine machine = examine_machine(probe);
  std::vector<Finding> findings = Doctor(machine).run();
  std::erase_if(findings,
                [](const Finding& finding) { return finding.severity != Severity::error; });
  if (findings.empty()) {
    findings.push_back(
        {reason::kNoGpu, Severity::error, Basis::measured, probe.why_no_gpu(), probe.init_error});
  }
  return findings;
}

}  // namespace cuvet::machine
