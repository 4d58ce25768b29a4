#include "report/doctor_report.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "driver/api.hpp"
#include "report/json/json.hpp"
#include "report/json/privacy.hpp"
#include "rules/target.hpp"

namespace cuvet::report {
namespace {

struct GpuAttribute {
  const char* key;
  int id;  // CUdevice_attribute
};

constexpr std::array<GpuAttribute, 16> kShownAttributes{{{"multiprocessors", 16},
                                                         {"threads_per_block", 1},
                                                         {"threads_per_multiprocessor", 39},
                                                         {"warp_size", 10},
                                                         {"block_x", 2},
                                                         {"block_y", 3},
                                                         {"block_z", 4},
                                                         {"grid_x", 5},
                                                         {"grid_y", 6},
                                                         {"grid_z", 7},
                                                         {"registers_per_block", 12},
                                                         {"shared_per_block", 8},
                                                         {"shared_per_block_opt_in", 97},
                                                         {"shared_per_multiprocessor", 81},
                                                         {"constant_memory", 9},
                                                         {"l2_cache", 38}}};

Json gpu_limits_json(const machine::ProbedGpu& gpu) {
  Json limits;
  for (const auto& [key, id] : kShownAttributes) limits[key] = gpu.attribute(id);
  return limits;
}

// Nothing while current releases support it.
std::optional<int> last_driver_of(const machine::ProbedGpu& gpu) {
  const DriverBranch& last = rules::last_branch_for(Gpu::of(gpu.cc()));
  return &last == &rules::driver_branches().back() ? std::nullopt : std::optional(last.number);
}

std::optional<Version> last_toolkit_of(const machine::ProbedGpu& gpu) {
  const rules::Architecture* known = rules::find_architecture(gpu.cc());
  return known == nullptr ? std::nullopt : known->last_toolkit;
}

const char* why_it_loads(const machine::DriverCopy* copy) {
  return copy != nullptr && copy->on_library_path ? "LD_LIBRARY_PATH"
                                                  : "the system's library folders";
}

bool targets_every_gpu(Version toolkit, const machine::ThisMachine& machine) {
  return std::ranges::all_of(machine.gpus, [&](const machine::ProbedGpu& gpu) {
    return rules::toolkit_targets(toolkit, {gpu.cc()});
  });
}

using Rows = std::vector<std::vector<Span>>;

void add_fact(Rows& rows, const std::string& title, const std::string& text) {
  rows.push_back({{title, Style::bold}, text});
}

void add_driver_rows(Rows& rows, const machine::ThisMachine& machine) {
  const machine::DriverProbe& probe = machine.probe;
  if (!machine.platform.empty()) add_fact(rows, "platform", join(machine.platform, ", "));
  add_fact(rows, "libcuda",
           probe.library.empty() ? "none loads"
                                 : format("{}, found through {}", probe.library,
                                          why_it_loads(machine.loaded_copy())));
  for (const machine::DriverCopy& copy : machine.copies) {
    if (!copy.loads)
      add_fact(rows, "",
               format("not used: {} ({}{}{})", copy.path, copy.kind,
                      copy.release.empty() ? "" : " ", copy.release));
  }
  const std::string kernel = machine.kernel_release.empty() ? "not seen" : machine.kernel_release;
  if (!machine.has_driver()) return add_fact(rows, "driver", "kernel module " + kernel);
  add_fact(rows, "driver",
           format("{}, kernel module {}; takes CUDA up to {} and PTX up to {}", probe.driver().text,
                  kernel, probe.cuda.str(), probe.driver().branch.max_isa.str()));
  const std::vector<std::string> libraries(probe.jit_libraries.begin(), probe.jit_libraries.end());
  add_fact(rows, "JIT", libraries.empty() ? "no compiler library found" : join(libraries, ", "));
}

void add_gpu_rows(Rows& rows, const machine::ThisMachine& machine) {
  for (size_t i = 0; i < machine.gpus.size(); ++i) {
    const machine::ProbedGpu& gpu = machine.gpus[i];
    const auto ordinal = machine.ordinal_of(gpu);
    add_fact(rows, format("GPU {}", i),
             format("{} ({}), {}{}", gpu.name, gpu.cc().sm(), human_bytes(gpu.memory_bytes),
                    !ordinal        ? "; hidden"
                    : *ordinal != i ? format("; programs see it as device {}", *ordinal)
                                    : ""));
    if (i + 1 < machine.gpus.size() && machine.gpus[i + 1].name == gpu.name)
      continue;  // once for a run of alike ones
    const Json limits = gpu_limits_json(gpu);
    const auto n = [&](const char* key) { return limits[key].get<uint64_t>(); };
    add_fact(rows, "",
             format("{} multiprocessors of {} threads; grid {} x {} x {}; block {} x {} x {}",
                    n("multiprocessors"), n("threads_per_multiprocessor"), n("grid_x"), n("grid_y"),
                    n("grid_z"), n("block_x"), n("block_y"), n("block_z")));
    add_fact(rows, "",
             format("a block: {} threads, {} registers, {} shared ({} with opt-in)",
                    n("threads_per_block"), n("registers_per_block"),
                    human_bytes(n("shared_per_block")), human_bytes(n("shared_per_block_opt_in"))));
    add_fact(
        rows, "",
        format("{} addressing; last driver: {}; last toolkit: {}",
               gpu.attribute(driver::device_attribute::kUnifiedAddressing) != 0 ? "64-bit unified"
                                                                                : "separate",
               last_driver_of(gpu) ? std::to_string(*last_driver_of(gpu)) : "still supported",
               last_toolkit_of(gpu) ? last_toolkit_of(gpu)->str() : "still supported"));
  }
  for (const auto& [name, value] : machine.variables)
    add_fact(rows, "variable", format("{}={}", name, value));
  if (machine.gpus.size() > 1 && machine.variables.count("CUDA_DEVICE_ORDER") == 0) {
    add_fact(rows, "order",
             "fastest first, which may differ from nvidia-smi's; CUDA_DEVICE_ORDER=PCI_BUS_ID "
             "matches it");
  }
}

void add_software_rows(Rows& rows, const machine::ThisMachine& machine) {
  for (const machine::ToolkitProgram& toolkit : machine.toolkits) {
    std::string text = format(
        "{} at {}", toolkit.version ? toolkit.version->str() : "unknown version", toolkit.path);
    if (toolkit.version && !machine.gpus.empty()) {
      text += format("; targets these GPUs: {}; suits this driver: {}",
                     targets_every_gpu(*toolkit.version, machine) ? "yes" : "no",
                     machine::suits_driver(*toolkit.version, machine.probe.cuda));
    }
    add_fact(rows, "toolkit", text);
  }
  if (machine.toolkits.empty())
    add_fact(rows, "toolkit", "none on the path; running programs needs none");
  const machine::JitCache& cache = machine.cache;
  add_fact(rows, "JIT cache",
           format("{}: {} of {}, {}", cache.path, human_bytes(cache.used_bytes),
                  human_bytes(cache.limit_bytes),
                  cache.disabled   ? "switched off"
                  : cache.writable ? "writable"
                                   : "not writable"));
  for (const machine::OpenClDriver& driver : machine.opencl) {
    add_fact(rows, "OpenCL",
             format("{}: {} {}", driver.library,
                    driver.obeys_cuda_visible_devices ? "restricted by" : "restrict it with",
                    driver.restricted_by));
  }
}

Json snapshot_driver(const machine::ThisMachine& machine) {
  const machine::DriverProbe& probe = machine.probe;
  if (!machine.has_driver()) return nullptr;
  return {
      {"version", probe.driver().text},
      {"cuda", probe.cuda.str()},
      {"max_ptx_isa", probe.driver().branch.max_isa.str()},
      {"kernel_version", machine.kernel_release.empty() ? Json() : Json(machine.kernel_release)},
      {"library", probe.library},
      {"found_through", why_it_loads(machine.loaded_copy())},
      {"init_error", error_or_null(probe.init_error)},
      {"jit_libraries", probe.jit_libraries}};
}

}  // namespace

void write_diagnosis(Page& page, const machine::Diagnosis& diagnosis) {
  const machine::ThisMachine& machine = diagnosis.machine;
  if (diagnosis.has_problem()) {
    page.line({{"problem", Style::bad}, ": " + diagnosis.findings[0].message});
  } else {
    page.line({{"ok", Style::good},
               format(": programs see {} with {}{}", counted(machine.probe.gpus.size(), "GPU"),
                      machine.probe.driver().label(),
                      diagnosis.findings.empty()
                          ? ""
                          : "; " + counted(diagnosis.findings.size(), "warning"))});
  }
  for (const Finding& finding : diagnosis.findings) {
    page.gap();
    write_finding(page, finding);
    write_remedies(page, finding.remedies);
  }
  Rows rows;
  add_driver_rows(rows, machine);
  add_gpu_rows(rows, machine);
  add_software_rows(rows, machine);
  page.gap();
  page.table(rows, "", 0);
}

std::string diagnosis_json(const machine::Diagnosis& diagnosis) {
  const machine::ThisMachine& machine = diagnosis.machine;
  const machine::JitCache& cache = machine.cache;
  Json report = new_report();
  report.update(Json{{"ok", !diagnosis.has_problem()},
                     {"findings", json_of(diagnosis.findings)},
                     {"platform", machine.platform},
                     {"driver", snapshot_driver(machine)},
                     {"variables", machine.variables},
                     {"jit_cache",
                      {{"path", cache.path},
                       {"size", cache.used_bytes},
                       {"limit", cache.limit_bytes},
                       {"writable", cache.writable},
                       {"disabled", cache.disabled}}}});
  for (const char* list : {"driver_copies", "toolkits", "opencl", "gpus"})
    report[list] = Json::array();
  for (const machine::DriverCopy& copy : machine.copies) {
    report["driver_copies"].push_back(
        {{"path", copy.path}, {"kind", copy.kind}, {"loads", copy.loads}});
  }
  for (const machine::ToolkitProgram& toolkit : machine.toolkits) {
    const bool judged = toolkit.version && !machine.gpus.empty();
    report["toolkits"].push_back(
        {{"path", toolkit.path},
         {"version", or_null(toolkit.version)},
         {"targets_gpus", judged ? Json(targets_every_gpu(*toolkit.version, machine)) : Json()},
         {"suits_driver",
          judged ? Json(machine::suits_driver(*toolkit.version, machine.probe.cuda)) : Json()}});
  }
  for (const machine::OpenClDriver& driver : machine.opencl) {
    report["opencl"].push_back(
        {{"library", driver.library}, {"restricted_by", driver.restricted_by}});
  }
  remove_private_text(report);
  for (const machine::ProbedGpu& gpu : machine.gpus) {
    report["gpus"].push_back(
        {{"name", gpu.name},
         {"compute_capability", gpu.cc().str()},
         {"memory", gpu.memory_bytes},
         {"ordinal", or_null(machine.ordinal_of(gpu))},
         {"unified_addressing", gpu.attribute(driver::device_attribute::kUnifiedAddressing) != 0},
         {"last_driver", or_null(last_driver_of(gpu))},
         {"last_toolkit", or_null(last_toolkit_of(gpu))},
         {"limits", gpu_limits_json(gpu)}});
  }
  return json_text(report);
}

}  // namespace cuvet::report
