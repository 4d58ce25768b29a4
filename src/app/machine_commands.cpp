#include "app/machine_commands.hpp"

#include "app/targets.hpp"

namespace cuvet::app {

machine::Diagnosis run_doctor() { return machine::diagnose(machine::examine_machine()); }

machine::WarmResult run_warm(const std::vector<std::string>& paths,
                             const machine::WarmOptions& options) {
  return machine::warm(paths, choose_targets({}), options);
}

}  // namespace cuvet::app
