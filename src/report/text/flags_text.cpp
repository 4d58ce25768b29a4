#include "report/text/flags_text.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "report/remedy_command.hpp"
#include "report/remedy_words.hpp"
#include "rules/host_compilers.hpp"
#include "rules/target.hpp"

namespace cuvet::report {
namespace {

std::string toolkit_choice_label(const flags::ToolkitChoice& toolkit) {
  std::string name = "toolkit " + toolkit.version.str();
  if (toolkit.source == flags::ToolkitSource::given) return name;
  if (toolkit.source == flags::ToolkitSource::project) return name + ", which the project names";
  if (toolkit.source == flags::ToolkitSource::nvcc) return format("{} ({})", name, toolkit.nvcc);
  return name + " (assumed, as no nvcc was found; --toolkit names another)";
}

void write_uncovered(Page& page, const flags::FlagsAdvice& advice) {
  if (advice.toolkits.empty() || !advice.toolkit) {
    page.line("No single toolkit covers these GPUs. Make a build for each group that shares one.");
  } else {
    page.line(format("These GPUs need toolkit {}; {} cannot cover them.",
                     flags::toolkit_span(advice.toolkits), toolkit_choice_label(*advice.toolkit)));
  }
  std::vector<std::vector<Span>> rows{heading({"GPU", "toolkits"})};
  for (const flags::AdvisedGpu& each : advice.gpus) {
    rows.push_back({each.gpu.label(),
                    each.toolkits.empty() ? "none known" : flags::toolkit_span(each.toolkits)});
  }
  page.table(rows);
  write_toolkit_line(page, advice.toolkit_to_get(), {.shell = advice.shell()});
}

void write_flag_coverage(Page& page, const std::vector<flags::Coverage>& coverage) {
  std::vector<std::vector<Span>> rows{heading({"GPU", "verdict", "from", "driver", "such as"})};
  std::vector<Capability> failing;
  for (const flags::Coverage& each : coverage) {
    if (each.verdict == Verdict::fails) {
      failing.push_back(each.cc);
    } else {
      rows.push_back({each.cc.sm(), span_of(each.verdict),
                      each.image ? each.image->image().target() : "",
                      each.min_driver ? each.min_driver->text + " or later" : "",
                      std::string(rules::example_gpus(each.cc))});
    }
  }
  page.gap();
  if (rows.size() > 1) page.table(rows);
  page.gap();
  if (!failing.empty()) page.line({span_of(Verdict::fails), " on " + list_capabilities(failing)});
}

}  // namespace

void write_advice_notes(Page& page, const flags::FlagsAdvice& advice) {
  if (advice.flags.empty() || !advice.toolkit) return write_uncovered(page, advice);
  page.line(format("These flags are for {}.", toolkit_choice_label(*advice.toolkit)));
  page.line(
      format("Toolkits that can cover these GPUs: {}.", flags::toolkit_span(advice.toolkits)));
  std::vector<std::vector<Span>> rows{
      heading({"GPU", "cubin", advice.is_for_windows() ? "Windows driver" : "Linux driver"})};
  for (const flags::AdvisedGpu& each : advice.gpus) {
    rows.push_back({each.gpu.label(), each.cubin ? each.cubin->sm() : "",
                    each.min_driver ? each.min_driver->text + " or later" : "unknown"});
  }
  page.table(rows);
  const auto driver = advice.toolkit->ptx_driver(advice.is_for_windows());
  page.line(format("Later GPUs compile the {} PTX{}.", advice.images.back().arch.compute(),
                   driver ? format(", with driver {} or later", driver->text) : ""));
  if (const std::string compilers = rules::host_compilers_of(advice.toolkit->version);
      !compilers.empty())
    page.line(format("Host compilers: {}.", compilers));
  write_toolkit_line(page, advice.toolkit_to_get(), {.shell = advice.shell()});
  if (const auto& finding = advice.host_compiler) {
    page.line(format("warning: {}. {}", finding->message, text_of(finding->remedies[0])));
    if (const std::string command = command_of(finding->remedies[0]); !command.empty())
      page.line("  " + command);
  }
}

void write_too_old_drivers(Page& page, const std::vector<Target>& nodes,
                           const flags::FlagsAdvice& advice) {
  if (!advice.toolkit) return;
  std::optional<Version> oldest;
  for (const Target& target : nodes) {
    const Version cuda = target.driver.cuda();
    if (rules::gpu_support(target) != rules::GpuSupport::supported) {
      page.line(
          format("error: nothing runs on {}, since that driver lacks the GPU", target.label()));
      continue;
    }
    page.line(
        format("error: programs from toolkit {} will not start on {}; use --toolkit {} or earlier, "
               "or update that driver",
               advice.toolkit->version.str(), target.label(), cuda.str()));
    oldest = std::min(cuda, oldest.value_or(cuda));
  }
  write_toolkit_line(page, oldest, {.shell = advice.shell()});
}

void write_flags_explanation(Page& page, const flags::FlagsExplanation& result) {
  const std::string toolkit = toolkit_choice_label(result.toolkit);
  std::vector<std::string> labels;
  for (const flags::Code& code : result.images) labels.push_back(code.image().label());
  if (result.refused) {
    page.line({{"refused", Style::bad}, ": this does not build with " + toolkit});
  } else if (!labels.empty()) {
    page.line({{"embeds " + join(labels, ", "), Style::bold}});
    page.line("with " + toolkit);
    if (result.coverage.empty()) page.line("The device link decides which GPUs LTO IR covers.");
  }
  if (!result.mistakes.empty()) page.gap();
  for (const flags::Mistake& each : result.mistakes) {
    page.line({{name_of(each.severity), style_of(each.severity)},
               ": " + each.message,
               {format(" [{}]", each.code), Style::dim}});
  }
  if (!result.coverage.empty()) write_flag_coverage(page, result.coverage);
}

}  // namespace cuvet::report
