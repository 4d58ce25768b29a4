#include "report/json/doctor_json.hpp"

#include "report/json/json.hpp"
#include "report/json/privacy.hpp"

namespace cuvet::report {
namespace {

Json gpu_limits_json(const machine::GpuLimits& limits) {
  return {{"multiprocessors", limits.multiprocessors},
          {"threads_per_block", limits.threads_per_block},
          {"threads_per_multiprocessor", limits.threads_per_multiprocessor},
          {"warp_size", limits.warp_size},
          {"block_x", limits.block[0]},
          {"block_y", limits.block[1]},
          {"block_z", limits.block[2]},
          {"grid_x", limits.grid[0]},
          {"grid_y", limits.grid[1]},
          {"grid_z", limits.grid[2]},
          {"registers_per_block", limits.registers_per_block},
          {"shared_per_block", limits.shared_bytes_per_block},
          {"shared_per_block_opt_in", limits.shared_bytes_per_block_opt_in},
          {"shared_per_multiprocessor", limits.shared_bytes_per_multiprocessor},
          {"constant_memory", limits.constant_bytes},
          {"l2_cache", limits.l2_cache_bytes}};
}

Json snapshot_driver(const machine::Diagnosis& diagnosis) {
  const machine::ThisMachine& machine = diagnosis.machine;
  const machine::DriverProbe& probe = machine.probe;
  if (!diagnosis.driver) return nullptr;
  return {
      {"version", diagnosis.driver->text},
      {"cuda", probe.cuda.str()},
      {"max_ptx_isa", diagnosis.driver->branch.max_isa.str()},
      {"kernel_version", machine.kernel_release.empty() ? Json() : Json(machine.kernel_release)},
      {"library", probe.library},
      {"found_through", machine.found_through()},
      {"init_error", error_or_null(probe.init_error)},
      {"jit_libraries", probe.jit_libraries}};
}

Json environment_json(const app::Examination& examination) {
  Json packages = Json::array();
  for (const auto& [label, verdict] : examination.packages)
    packages.push_back(
        {{"package", label}, {"verdict", examination.target ? Json(name_of(verdict)) : Json()}});
  Json findings = Json::array();
  for (const app::Fault& problem : examination.problems) {
    findings.push_back(json_of(std::vector{problem.finding})[0]);
    findings.back().update(
        Json{{"package", text_or_null(problem.package)}, {"file", text_or_null(problem.file)}});
  }
  return {{"ok", !examination.has_error()},
          {"packages", std::move(packages)},
          {"findings", std::move(findings)}};
}

}  // namespace

std::string diagnosis_json(const app::DoctorResult& result) {
  const machine::Diagnosis& diagnosis = result.machine;
  const machine::ThisMachine& machine = diagnosis.machine;
  const machine::JitCache& cache = machine.cache;
  Json report = new_report();
  report.update(Json{{"ok", !result.has_problem()},
                     {"findings", json_of(diagnosis.findings)},
                     {"platform", Json::array()},
                     {"cpu", json_of(machine.cpu)},
                     {"driver", snapshot_driver(diagnosis)},
                     {"variables", machine.variables},
                     {"jit_cache",
                      {{"path", cache.path},
                       {"size", cache.used_bytes},
                       {"limit", cache.limit_bytes},
                       {"writable", cache.writable},
                       {"disabled", cache.disabled}}}});
  for (const char* list : {"driver_copies", "toolkits", "opencl", "gpus"})
    report[list] = Json::array();
  for (const machine::Platform each : machine.platforms)
    report["platform"].push_back(name_of(each));
  for (const machine::DriverCopy& copy : machine.copies) {
    report["driver_copies"].push_back(
        {{"path", copy.path}, {"kind", name_of(copy.kind)}, {"loads", copy.loads}});
  }
  for (const auto& [toolkit, fit] : diagnosis.toolkits) {
    report["toolkits"].push_back(
        {{"path", toolkit.path},
         {"version", or_null(toolkit.version)},
         {"targets_gpus", fit ? Json(fit->targets_every_gpu) : Json()},
         {"suits_driver", fit ? Json(name_of(fit->suits_driver)) : Json()}});
  }
  for (const machine::OpenClDriver& driver : machine.opencl) {
    report["opencl"].push_back(
        {{"library", driver.library}, {"restricted_by", driver.restricted_by}});
  }
  report["environment"] = result.environment ? environment_json(*result.environment) : Json();
  report["extension_builds"] = Json();
  if (const auto& builds = result.builds) {
    report["extension_builds"] = {{"possible", builds->obstacles.empty()},
                                  {"torch", builds->torch},
                                  {"toolkit", text_or_null(builds->toolkit)},
                                  {"obstacles", builds->obstacles},
                                  {"remedies", json_of(builds->remedy ? std::vector{*builds->remedy}
                                                                      : std::vector<Remedy>())}};
  }
  remove_private_text(report, machine.identity,
                      result.environment ? result.environment->place : "");
  for (const machine::ExaminedGpu& gpu : diagnosis.gpus) {
    report["gpus"].push_back({{"name", gpu.name},
                              {"compute_capability", gpu.cc.str()},
                              {"memory", gpu.memory_bytes},
                              {"ordinal", or_null(gpu.ordinal)},
                              {"unified_addressing", gpu.unified_addressing},
                              {"last_driver", or_null(gpu.last_driver)},
                              {"last_toolkit", or_null(gpu.last_toolkit)},
                              {"limits", gpu_limits_json(gpu.limits)}});
  }
  return json_text(report);
}

}  // namespace cuvet::report
