#include "report/json/flags_json.hpp"

#include "report/json/json.hpp"
#include "report/remedy_command.hpp"
#include "rules/host_compilers.hpp"

namespace cuvet::report {
namespace {

Json toolkit_choice_json(const flags::ToolkitChoice& toolkit) {
  const auto last = [&](rules::HostCompiler::Kind kind) {
    const auto compiler = rules::last_host_compiler(toolkit.version, kind);
    return compiler ? Json(compiler->number) : Json();
  };
  return {{"version", toolkit.version.str()},
          {"last_gcc", last(rules::HostCompiler::Kind::gcc)},
          {"last_clang", last(rules::HostCompiler::Kind::clang)},
          {"last_msvc", last(rules::HostCompiler::Kind::msvc)},
          {"source", name_of(toolkit.source)},
          {"min_driver", or_null(toolkit.cubin_driver())},
          {"min_driver_for_ptx", or_null(toolkit.ptx_driver())}};
}

Json codes_json(const std::vector<flags::Code>& codes) {
  Json all = Json::array();
  for (const flags::Code& code : codes)
    all.push_back({{"kind", name_of(code.kind)}, {"target", code.image().target()}});
  return all;
}

Json toolkit_versions_json(const std::vector<Version>& versions) {
  Json all = Json::array();
  for (const Version version : versions) all.push_back(version.str());
  return all;
}

}  // namespace

std::string advice_json(const flags::FlagsAdvice& advice) {
  Json report = new_report();
  report["for"] = name_of(advice.style);
  report["flags"] = advice.flags.empty() ? Json() : Json(advice.flags);
  report["toolkit"] = advice.toolkit ? toolkit_choice_json(*advice.toolkit) : Json();
  report["toolkits"] = toolkit_versions_json(advice.toolkits);
  report["toolkit_command"] =
      text_or_null(toolkit_command(advice.toolkit_to_get(), {.shell = advice.shell()}));
  report["images"] = codes_json(advice.images);
  report["findings"] =
      json_of(advice.host_compiler ? std::vector{*advice.host_compiler} : std::vector<Finding>());
  Json& gpus = report["gpus"] = Json::array();
  for (const flags::AdvisedGpu& each : advice.gpus) {
    gpus.push_back({{"gpu", each.gpu.name},
                    {"compute_capability", each.gpu.cc.str()},
                    {"cubin", each.cubin ? Json(each.cubin->sm()) : Json()},
                    {"min_driver", or_null(each.min_driver)},
                    {"toolkits", toolkit_versions_json(each.toolkits)}});
  }
  return json_text(report);
}

std::string flags_explanation_json(const flags::FlagsExplanation& result) {
  Json report = new_report();
  report["for"] = name_of(result.style);
  report["toolkit"] = toolkit_choice_json(result.toolkit);
  report["accepted"] = !result.refused;
  report["images"] = codes_json(result.images);
  Json& mistakes = report["mistakes"] = Json::array();
  for (const flags::Mistake& each : result.mistakes) {
    mistakes.push_back(
        {{"code", each.code}, {"severity", name_of(each.severity)}, {"message", each.message}});
  }
  Json& coverage = report["coverage"] = Json::array();
  for (const flags::Coverage& each : result.coverage) {
    coverage.push_back({{"compute_capability", each.cc.str()},
                        {"verdict", name_of(each.verdict)},
                        {"image", each.image ? Json(each.image->image().target()) : Json()},
                        {"min_driver", or_null(each.min_driver)}});
  }
  return json_text(report);
}

}  // namespace cuvet::report
