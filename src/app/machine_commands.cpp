#include "app/machine_commands.hpp"

#include "app/targets.hpp"
#include "app/used.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "remedy/toolkit_install.hpp"

namespace cuvet::app {
namespace {

BuildReadiness readiness_for(const std::string& torch, Version cuda,
                             const PythonEnvironment& environment,
                             const machine::ThisMachine& here) {
  const remedy::BuildTools tools = remedy::build_tools_here(
      here.toolkits, here.probe.targets(), std::nullopt, environment.prefix + "/bin/python");
  BuildReadiness readiness{torch};
  const machine::InstalledToolkit* toolkit = tools.toolkit_for(cuda);
  // PyTorch takes the toolkit in CUDA_HOME, or else the first on PATH.
  const auto in_use = machine::toolkit_in_use(tools.toolkits);
  if (toolkit != nullptr) readiness.toolkit = toolkit->home;
  if (in_use == nullptr) {
    readiness.obstacles.emplace_back("there is no nvcc in CUDA_HOME or on PATH");
  } else if (in_use->version.major != cuda.major || !in_use->obstacle.empty()) {
    readiness.obstacles.push_back(format("toolkit {} will not do, since {}", in_use->version.str(),
                                         in_use->version.major == cuda.major
                                             ? in_use->obstacle
                                             : format("torch is for CUDA {}", cuda.str())));
  }
  if (tools.python_without_headers) readiness.obstacles.emplace_back("this Python has no Python.h");
  Setting setting = environment.setting;
  setting.conda = machine::find_conda().value_or(machine::CondaProgram()).name;
  if (const auto steps = remedy::prepare_builds(tools, cuda, setting);
      steps && !readiness.obstacles.empty())
    readiness.remedy = {.advice = Advice::prepare_for_builds,
                        .actions = *steps,
                        .names = {torch},
                        .setting = setting};
  return readiness;
}

}  // namespace

DoctorResult run_doctor(const std::optional<std::string>& environment) {
  const auto found = environment ? find_environment(*environment) : active_environment();
  if (environment && !found)
    throw UsageError(format(
        "{} is no Python or conda environment; give its folder or its interpreter", *environment));
  DoctorResult result{machine::diagnose(machine::examine_machine())};
  if (!found) return result;
  const machine::ThisMachine& here = result.machine.machine;
  result.environment = examine(*found, here.probe.targets());
  if (const auto& torch = result.environment->torch)
    result.builds = readiness_for(torch->first, torch->second, *found, here);
  return result;
}

machine::WarmResult run_warm(const std::vector<std::string>& paths,
                             const std::vector<std::string>& traces, machine::WarmOptions options) {
  const trace::Trace used = trace::read_traces(traces);
  if (!traces.empty()) options.used = &used;
  return machine::warm(paths.empty() ? files_of(used) : paths, choose_targets({}), options);
}

}  // namespace cuvet::app
