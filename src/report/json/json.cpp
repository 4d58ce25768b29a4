#include "report/json/json.hpp"

#include "base/text.hpp"
#include "report/remedy_command.hpp"
#include "report/remedy_words.hpp"

namespace cuvet::report {

std::string json_text(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

Json json_of(Cpu cpu) { return cpu ? Json(name_of(*cpu)) : Json(); }

Json json_of(const Target& target) {
  return {{"gpu", target.gpu.name},
          {"compute_capability", target.cc().str()},
          {"driver", target.driver.text},
          {"driver_cuda", target.driver.cuda().str()},
          {"driver_assumed", target.driver.assumed},
          {"cpu", json_of(target.gpu.cpu)}};
}

Json json_of(const std::vector<Remedy>& remedies) {
  Json list = Json::array();
  for (const Remedy& remedy : remedies) {
    list.push_back(
        {{"kind", kind_of(remedy)},
         {"text", text_of(remedy)},
         {"command", text_or_null(command_of(remedy))},
         {"toolkit_command", text_or_null(toolkit_command(remedy.toolkit, remedy.setting))}});
  }
  return list;
}

Json json_of(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json kernels = Json::array();
    for (const std::string& kernel : finding.kernels) kernels.push_back(demangle(kernel));
    list.push_back({{"reason", finding.reason.code},
                    {"severity", name_of(finding.severity)},
                    {"basis", name_of(finding.basis)},
                    {"message", finding.message},
                    {"error", error_or_null(finding.error)},
                    {"evidence", finding.evidence},
                    {"kernels", std::move(kernels)},
                    {"more_kernels", finding.more_kernels},
                    {"remedies", json_of(finding.remedies)}});
  }
  return list;
}

Json json_of(const std::vector<Capability>& capabilities) {
  Json list = Json::array();
  for (const Capability cc : capabilities) list.push_back(cc.sm());
  return list;
}

}  // namespace cuvet::report
