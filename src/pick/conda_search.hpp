// Looks for the fewest specs that have conda install a set which runs.
#pragma once

#include "installer/conda_packages.hpp"

namespace cuvet::pick {

struct CondaAttempt {
  std::vector<conda::Spec> specs;    // the user's, of which some may be loosened or dropped
  std::vector<std::string> added{};  // by cuvet
  installer::CondaAnswer set{};
  catalog::Outcome outcome{};
  std::vector<std::string> unread{};  // These may hold GPU code.
  std::vector<std::string> passed_over{};
  std::vector<std::string> notes{};

  // What conda is given.
  std::vector<std::string> all_specs() const;
};

class CondaSearch {
 public:
  // With `typed`, the user has named each package as one that is to use the GPU.
  CondaSearch(installer::CondaResolver& resolver, const std::vector<Target>& targets, bool typed)
      : resolver_(resolver), evaluator_(targets), typed_(typed) {}

  // Fills in what the set's files show. Returns false if it is known not to run.
  bool judge(CondaAttempt& attempt);
  // Keeps the user's pins if it can, then moves those of CUDA, and then those of the CUDA builds.
  std::optional<CondaAttempt> find(const std::vector<conda::Spec>& specs);

  // Why a build that conda would take was passed over, by the package's name.
  const std::map<std::string, std::string>& reasons() const { return reasons_; }
  // What stood in the way of each set that was tried.
  const std::vector<std::string>& obstacles() const { return obstacles_; }
  // The packages that have CUDA builds, and that were left as CPU builds.
  std::vector<std::string> cpu_builds_in(const installer::CondaAnswer& set) const;
  bool was_cut_short() const { return was_cut_short_; }

 private:
  void learn_cuda_builds(const std::vector<conda::Spec>& specs, const installer::CondaAnswer& set);
  std::optional<CondaAttempt> solve(CondaAttempt attempt);
  std::vector<CondaAttempt> with_each_cuda(const CondaAttempt& plain);
  std::optional<CondaAttempt> find_with(const std::vector<conda::Spec>& specs);

  installer::CondaResolver& resolver_;
  catalog::Evaluator evaluator_;
  bool typed_;
  // The packages that are to be CUDA builds, each with the spec that asks for one, if any does.
  std::map<std::string, std::string> wanted_;
  std::map<std::string, bool> has_cuda_builds_;  // by name, for those that were looked up
  std::set<std::string> tied_to_cuda_;           // whose pins may be moved
  std::map<std::string, std::string> reasons_;
  std::vector<std::string> obstacles_;
  std::string last_refusal_;  // in the solver's words
  bool was_cut_short_ = false;
};

}  // namespace cuvet::pick
