#include "app/targets.hpp"

#include "base/error.hpp"
#include "fleet/fleet.hpp"
#include "machine/diagnosis.hpp"
#include "machine/probe.hpp"
#include "platform/process.hpp"
#include "rules/target.hpp"

namespace cuvet::app {

ChosenTargets choose_targets(const TargetRequest& request) {
  ChosenTargets chosen;
  for (const std::string& setting : request.settings) {
    const size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError(format("--env takes NAME=VALUE, not '{}'", setting));
    }
    chosen.settings[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  chosen.cpu = parse_cpu(request.cpu.value_or(""));
  if (request.cpu && !chosen.cpu)
    throw UsageError(format("--cpu takes x86-64 or arm64, not '{}'", *request.cpu));
  const auto driver =
      request.driver ? std::optional(rules::parse_driver(*request.driver)) : std::nullopt;
  for (const std::string& name : request.gpus) {
    Gpu gpu = rules::parse_gpu(name);
    if (chosen.cpu) gpu.cpu = chosen.cpu;
    chosen.targets.push_back({gpu, driver ? *driver : rules::newest_driver_for(gpu)});
  }
  if (!request.fleets.empty()) {
    fleet::Fleet fleet(driver, chosen.cpu);
    for (const std::string& path : request.fleets) fleet.read(path);
    fleet.finish(chosen);
  } else if (request.gpus.empty()) {
    const machine::DriverProbe probe = machine::probe_driver();
    chosen.targets = probe.targets();
    chosen.local = !chosen.targets.empty();
    if (chosen.local) {
      chosen.working_driver = probe.real_library();
      for (Target& target : chosen.targets) target = driver ? target.with(*driver) : target;
    } else {
      chosen.survey = probe.why_no_gpu();
      chosen.driver_failures = machine::driver_failures(probe);
      chosen.targets = rules::every_architecture(driver);
    }
    for (Target& target : chosen.targets) target.gpu.cpu = chosen.cpu ? chosen.cpu : target.gpu.cpu;
  }
  chosen.environment = platform::current_environment();
  Environment variables = chosen.settings;
  if (chosen.local) variables.insert(chosen.environment.begin(), chosen.environment.end());
  for (Target& target : chosen.targets) target.jit = JitSettings::from(variables);
  return chosen;
}

}  // namespace cuvet::app
