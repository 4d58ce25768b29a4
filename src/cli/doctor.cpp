#include "cli/command.hpp"
#include "report/doctor_report.hpp"

namespace cuvet::cli {
namespace {

int doctor_main(const Arguments& args) {
  const machine::Diagnosis diagnosis = machine::diagnose(machine::examine_machine());
  print_report(args, diagnosis, report::write_diagnosis, report::diagnosis_json);
  return diagnosis.has_problem() ? kExitProblem : kExitOk;
}

}  // namespace

Command doctor_command() {
  return {"doctor", "Examine this machine's driver, GPUs, toolkits and JIT cache", {}, doctor_main};
}

}  // namespace cuvet::cli
