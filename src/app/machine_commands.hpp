#pragma once

#include "app/examine.hpp"
#include "machine/diagnosis.hpp"
#include "machine/warm.hpp"

namespace cuvet::app {

// Whether extensions can be compiled against the environment's PyTorch.
struct BuildReadiness {
  std::string torch;                     // "torch 2.8.0"
  std::string toolkit{};                 // the folder of the one that suits, or empty
  std::vector<std::string> obstacles{};  // none if they can
  std::optional<Remedy> remedy{};
};

struct DoctorResult {
  machine::Diagnosis machine;
  std::optional<Examination> environment{};
  std::optional<BuildReadiness> builds{};

  bool has_problem() const {
    return machine.has_problem() || (environment && environment->has_error());
  }
};

// Examines the named environment too, or else the active one. Throws UsageError if the name is
// none.
DoctorResult run_doctor(const std::optional<std::string>& environment);
machine::WarmResult run_warm(const std::vector<std::string>& paths,
                             const std::vector<std::string>& traces, machine::WarmOptions options);

}  // namespace cuvet::app
