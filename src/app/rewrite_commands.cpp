#include "app/rewrite_commands.hpp"

namespace cuvet::app {

rewrite::RewriteResult run_repair(const std::string& input, const std::string& output,
                                  const TargetRequest& targets,
                                  const rewrite::RepairOptions& options) {
  return rewrite::repair(input, output, choose_targets(targets).targets, options);
}

rewrite::RewriteResult run_slim(const std::string& input, const std::optional<std::string>& output,
                                const TargetRequest& targets, const rewrite::SlimOptions& options) {
  return rewrite::slim(input, output, choose_targets(targets).targets, options);
}

}  // namespace cuvet::app
