#include "judge/check.hpp"

#include "judge/modules.hpp"
#include "resolve/loader.hpp"

namespace cuvet::judge {

CheckResult run_check(const std::vector<std::string>& paths, const ChosenTargets& chosen,
                      const CheckOptions& options) {
  const source::ScanOptions scan_options{[&](FileInventory& file, Bytes bytes) {
                                           gather_evidence(file, bytes, chosen.targets,
                                                           options.strict);
                                           if (options.on_binary) options.on_binary(file, bytes);
                                         },
                                         options.on_progress};
  const auto inventory = std::make_shared<Inventory>(source::scan(paths, scan_options));
  resolve::follow_dependencies(
      *inventory, {options.follow_libraries || chosen.local, chosen.environment, chosen.settings},
      scan_options);

  CheckResult check{inventory, paths, {}, chosen.survey, chosen.fleet, chosen.notes};
  const JudgeOptions judging{options.strict, options.follow_libraries, chosen.working_driver,
                             chosen.settings};
  for (const Target& target : chosen.targets)
    check.results.push_back(judge(*inventory, target, judging));
  return check;
}

}  // namespace cuvet::judge
