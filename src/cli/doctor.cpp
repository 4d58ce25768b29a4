#include "app/machine_commands.hpp"
#include "cli/command.hpp"
#include "report/json/doctor_json.hpp"
#include "report/text/doctor_text.hpp"

namespace cuvet::cli {
namespace {

int doctor_main(const Arguments& args) {
  const machine::Diagnosis diagnosis = app::run_doctor();
  print_report(args, diagnosis, report::write_diagnosis, report::diagnosis_json);
  return diagnosis.has_problem() ? kExitProblem : kExitOk;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .help = "Examine this machine's driver, GPUs, toolkits and JIT cache",
          .run = doctor_main};
}

}  // namespace cuvet::cli
