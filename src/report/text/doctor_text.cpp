#include "report/text/doctor_text.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace cuvet::report {
namespace {

using Rows = std::vector<std::vector<Span>>;

void add_fact(Rows& rows, const std::string& title, const std::string& text) {
  rows.push_back({{title, Style::bold}, text});
}

void add_driver_rows(Rows& rows, const machine::Diagnosis& diagnosis) {
  const machine::ThisMachine& machine = diagnosis.machine;
  const machine::DriverProbe& probe = machine.probe;
  std::vector<std::string> platforms;
  for (const machine::Platform each : machine.platforms) platforms.emplace_back(name_of(each));
  if (!platforms.empty()) add_fact(rows, "platform", join(platforms, ", "));
  add_fact(rows, "libcuda",
           probe.library.empty()
               ? "none loads"
               : format("{}, found through {}", probe.library, machine.found_through()));
  for (const machine::DriverCopy& copy : machine.copies) {
    if (!copy.loads)
      add_fact(rows, "",
               format("not used: {} ({}{}{})", copy.path, name_of(copy.kind),
                      copy.release.empty() ? "" : " ", copy.release));
  }
  const std::string kernel = machine.kernel_release.empty() ? "not seen" : machine.kernel_release;
  if (!diagnosis.driver) return add_fact(rows, "driver", "kernel module " + kernel);
  add_fact(
      rows, "driver",
      format("{}, kernel module {}; takes CUDA up to {} and PTX up to {}", diagnosis.driver->text,
             kernel, probe.cuda.str(), diagnosis.driver->branch.max_isa.str()));
  const std::vector<std::string> libraries(probe.jit_libraries.begin(), probe.jit_libraries.end());
  add_fact(rows, "JIT", libraries.empty() ? "no compiler library found" : join(libraries, ", "));
}

void add_gpu_rows(Rows& rows, const machine::Diagnosis& diagnosis) {
  const machine::ThisMachine& machine = diagnosis.machine;
  for (size_t i = 0; i < diagnosis.gpus.size(); ++i) {
    const machine::ExaminedGpu& gpu = diagnosis.gpus[i];
    add_fact(rows, format("GPU {}", i),
             format("{} ({}), {}{}", gpu.name, gpu.cc.sm(), human_bytes(gpu.memory_bytes),
                    !gpu.ordinal        ? "; hidden"
                    : *gpu.ordinal != i ? format("; programs see it as device {}", *gpu.ordinal)
                                        : ""));
    if (i + 1 < diagnosis.gpus.size() && diagnosis.gpus[i + 1].name == gpu.name)
      continue;  // once for a run of alike ones
    const machine::GpuLimits& limits = gpu.limits;
    add_fact(
        rows, "",
        format("{} multiprocessors of {} threads; grid {} x {} x {}; block {} x {} x {}",
               limits.multiprocessors, limits.threads_per_multiprocessor, limits.grid[0],
               limits.grid[1], limits.grid[2], limits.block[0], limits.block[1], limits.block[2]));
    add_fact(rows, "",
             format("a block: {} threads, {} registers, {} shared ({} with opt-in)",
                    limits.threads_per_block, limits.registers_per_block,
                    human_bytes(limits.shared_bytes_per_block),
                    human_bytes(limits.shared_bytes_per_block_opt_in)));
    add_fact(rows, "",
             format("{} addressing; last driver: {}; last toolkit: {}",
                    gpu.unified_addressing ? "64-bit unified" : "separate",
                    gpu.last_driver ? std::to_string(*gpu.last_driver) : "still supported",
                    gpu.last_toolkit ? gpu.last_toolkit->str() : "still supported"));
  }
  for (const auto& [name, value] : machine.variables)
    add_fact(rows, "variable", format("{}={}", name, value));
  if (diagnosis.gpus.size() > 1 && machine.variables.count("CUDA_DEVICE_ORDER") == 0) {
    add_fact(rows, "order",
             "fastest first, which may differ from nvidia-smi's; CUDA_DEVICE_ORDER=PCI_BUS_ID "
             "matches it");
  }
}

void add_software_rows(Rows& rows, const machine::Diagnosis& diagnosis) {
  const machine::ThisMachine& machine = diagnosis.machine;
  for (const auto& [toolkit, fit] : diagnosis.toolkits) {
    std::string text = format(
        "{} at {}", toolkit.version ? toolkit.version->str() : "unknown version", toolkit.path);
    if (fit) {
      text += format("; targets these GPUs: {}; suits this driver: {}",
                     fit->targets_every_gpu ? "yes" : "no", name_of(fit->suits_driver));
    }
    add_fact(rows, "toolkit", text);
  }
  if (diagnosis.toolkits.empty())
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

}  // namespace

void write_diagnosis(Page& page, const machine::Diagnosis& diagnosis) {
  const machine::ThisMachine& machine = diagnosis.machine;
  if (diagnosis.has_problem()) {
    page.line({{"problem", Style::bad}, ": " + diagnosis.findings[0].message});
  } else {
    page.line({{"ok", Style::good},
               format(": programs see {} with {}{}", counted(machine.probe.gpus.size(), "GPU"),
                      diagnosis.driver ? diagnosis.driver->label() : "an unknown driver",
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
  add_driver_rows(rows, diagnosis);
  add_gpu_rows(rows, diagnosis);
  add_software_rows(rows, diagnosis);
  page.gap();
  page.table(rows, "", 0);
}

}  // namespace cuvet::report
