#include "report/text/check_text.hpp"

#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "judge/module_findings.hpp"
#include "report/text/fleet_text.hpp"
#include "report/text/summary.hpp"
#include "rules/jit_cost.hpp"
#include "rules/load.hpp"

namespace cuvet::report {
namespace {

constexpr size_t kTroublesExplained = 4;

std::string subject_of(const CheckResult& check) {
  return check.paths.size() == 1 ? check.paths[0] : counted(check.paths.size(), "path");
}

std::string what_happens(const FileResult& file, const TargetResult& result) {
  const std::string target = result.target.label();

  const std::string_view why = rules::summary_of(file.reason);
  switch (result.verdict) {
    case Verdict::no_device_code:
      return format("has no kernels, and needs nothing that {} lacks", target);
    case Verdict::native:
      return format("runs on {}", target);
    case Verdict::jit:
      return format("runs on {}, after compiling up to {} of PTX (roughly {})", target,
                    human_bytes(result.jit_bytes()),
                    rough_duration(rules::jit_seconds(result.jit_bytes())));
    case Verdict::unknown:
      return format("cannot be judged for {}: {}", target, why);
    case Verdict::partial:
      return format("has kernels that will fail on {}: {}", target, why);
    case Verdict::fails:
      break;
  }
  return format("will not run on {}: {}", target, why);
}

void write_modules(Page& page, const FileResult& result, const Target& target) {
  const FileInventory& file = *result.file;
  if (file.sets.empty()) return;
  page.gap();
  page.line({{"modules of " + file.path, Style::bold}});
  for (size_t i = 0; i < file.sets.size(); ++i) {
    const fatbin::Module& module = file.first_of(file.sets[i]);
    const Load& load = result.loads[i];
    page.line(format("  {}, the first at {:#x} ({}{}): {}",
                     counted(file.sets[i].members.size(), "module"), module.offset,
                     name_of(module.role), module.counts() ? "" : ", no kernels",
                     load.error == 0 ? std::string(rules::summary_of(load.reason))
                                     : format("error {}", load.error)));
    for (const std::string& line : rules::attempt_lines(module, target, load))
      page.line("    " + line);
  }
}

void write_minimum_driver(Page& page, const TargetResult& result) {
  const auto cuda_files =
      std::ranges::count_if(result.files, [](const auto& f) { return uses_cuda(*f.file); });
  if (cuda_files == 0 || (!result.min_driver && result.verdict == Verdict::unknown)) return;
  if (!result.min_driver) {
    const bool helps_some = std::ranges::any_of(result.files, [&](const FileResult& file) {
      return !file.optional && file.min_driver &&
             !rules::meets(result.target.driver, *file.min_driver);
    });
    return page.line({{"minimum driver:", Style::bold},
                      helps_some ? " none; a driver update mends only some of these files"
                                 : " none; a driver update will not help"});
  }
  std::string text = " " + result.min_driver->text;
  const auto setter = std::ranges::find_if(result.files, [&](const FileResult& file) {
    return !file.optional && file.min_driver && uses_cuda(*file.file) &&
           !(*file.min_driver < *result.min_driver);
  });
  if (cuda_files > 1 && setter != result.files.end() &&
      rules::branch_number(*result.min_driver) >
          rules::first_branch_for(result.target.gpu).number) {
    text += ", set by " + setter->file->path;
  }
  page.line({{"minimum driver:", Style::bold}, text});
}

// Errors before warnings, and each kind of trouble once: many files often share one.
void write_worst_findings(Page& page, const TargetResult& result, std::vector<Remedy>& remedies) {
  struct Trouble {
    const Finding* finding;
    std::string package;
    std::vector<std::string> paths;
  };
  std::vector<Trouble> troubles;
  for (const FileResult* file : result.worst_first()) {
    for (const Finding& finding : file->findings) {
      const bool error = finding.severity == Severity::error;
      if (finding.severity == Severity::note ||
          (error && (file->optional || finding.reason != file->reason)))
        continue;
      const auto same = std::ranges::find_if(troubles, [&](const Trouble& t) {
        return t.finding->reason == finding.reason && t.finding->severity == finding.severity &&
               (finding.reason != reason::kMissingLibrary || t.finding->message == finding.message);
      });
      (same == troubles.end() ? troubles.emplace_back(Trouble{&finding, file->file->package})
                              : *same)
          .paths.push_back(file->file->path);
    }
  }
  std::ranges::stable_sort(troubles, std::greater(),
                           [](const Trouble& t) { return t.finding->severity; });
  for (size_t i = 0; i < std::min(troubles.size(), kTroublesExplained); ++i) {
    const auto& [finding, package, paths] = troubles[i];
    page.gap();
    write_finding(page, *finding, paths[0]);
    std::vector<std::string> others;
    for (size_t j = 1; j < paths.size(); ++j) others.emplace_back(base_name(paths[j]));
    if (!others.empty()) page.line("  likewise: " + join_some(others, 4));
    if (finding->severity != troubles[0].finding->severity) continue;
    for (Remedy remedy : finding->remedies) {
      // One driver has to serve every file; any other remedy mends only its own package.
      if (remedy.effort == Effort::driver && result.min_driver &&
          !rules::meets(result.target.driver, *result.min_driver)) {
        remedy.text = format("Update the driver to {} or later.", result.min_driver->text);
      } else {
        remedy.text = format("{}: {}", package, remedy.text);
      }
      remedies.push_back(std::move(remedy));
    }
  }
  if (troubles.size() <= kTroublesExplained) return;
  page.gap();
  page.line(format("and {} more (--json lists all)", troubles.size() - kTroublesExplained));
}

bool needs_unsought_library(const FileInventory& file) {
  return !file.is_dependency && !file.dependencies &&
         std::ranges::any_of(file.linkage.needed, rules::find_cuda_library);
}

void write_libraries(Page& page, const Inventory& inventory, const FileInventory& file) {
  std::vector<std::string> names;
  for (const std::string& name : file.linkage.needed) {
    if (rules::find_cuda_library(name) != nullptr) names.push_back(name);
  }
  if (!file.dependencies && !names.empty())
    page.line(format("needs {} (not looked for; --deps does that)", join_some(names, 8)));
  std::vector<std::vector<Span>> rows;
  for (const size_t index : file.loads_with) {
    const FileInventory& library = inventory.files[index];
    if (&library != &file && (uses_cuda(library) || is_driver_library(library.library_name()))) {
      rows.push_back({std::string(library.library_name()), library.path});
    }
  }
  if (rows.empty()) return;
  page.line({{"loads:", Style::bold}});
  page.table(rows);
}

void write_target(Page& page, const CheckResult& check, const TargetResult& result, bool modules) {
  const std::vector<const FileResult*> order = result.worst_first();
  const bool single = order.size() == 1;
  const FileResult& worst = *order.front();
  const std::string subject =
      single || !runs(result.verdict) ? worst.file->path : subject_of(check);
  page.line({span_of(result.verdict), format(": {} {}", subject, what_happens(worst, result))});
  std::vector<Remedy> remedies;
  if (single) {
    for (const Finding& finding : worst.findings) {
      page.gap();
      write_finding(page, finding);
      if (runs(result.verdict) || finding.severity == Severity::error)
        std::ranges::copy(finding.remedies, std::back_inserter(remedies));
    }
  } else {
    write_summary(page, result);
    write_worst_findings(page, result, remedies);
  }
  for (const FileResult* file : order) {
    if (modules) write_modules(page, *file, result.target);
  }
  page.gap();
  if (std::ranges::count(check.inventory->files, false, &FileInventory::is_dependency) == 1) {
    write_libraries(page, *check.inventory, check.inventory->files[0]);
  } else if (std::ranges::any_of(check.inventory->files, needs_unsought_library)) {
    page.line("The CUDA libraries that these files need were not looked for; --deps does that.");
  }
  for (const Finding& finding : result.findings) {
    write_finding(page, finding);
    std::ranges::copy(finding.remedies, std::back_inserter(remedies));
  }
  write_minimum_driver(page, result);
  write_remedies(page, std::move(remedies));
}

void write_architectures(Page& page, const CheckResult& check) {
  std::vector<std::vector<Span>> rows{
      heading({"GPU", "for example", "verdict", "min driver", "why"})};
  for (const TargetResult& result : check.results) {
    std::string why;
    if (!result.files.empty() && result.verdict > Verdict::native) {
      const FileResult& worst = *result.worst_first().front();
      why = rules::summary_of(worst.reason);
      if (result.files.size() > 1) why += format(" ({})", base_name(worst.file->path));
    }
    const Gpu& gpu = result.target.gpu;
    rows.push_back({gpu.name, std::string(rules::example_gpus(gpu.cc)), span_of(result.verdict),
                    result.min_driver ? result.min_driver->text : "-", why});
  }
  page.table(rows);
}

void write_survey(Page& page, const CheckResult& check) {
  const auto count = [&](auto wanted) {
    return static_cast<size_t>(
        std::ranges::count_if(check.results, wanted, &TargetResult::verdict));
  };
  const size_t running = count([](Verdict v) { return v == Verdict::native || v == Verdict::jit; });
  const TargetResult& any = check.results.front();
  const bool no_code = count([](Verdict v) { return v == Verdict::no_device_code; }) > 0;
  const auto unread = std::ranges::find_if(
      any.files, [](const FileResult& f) { return f.file->problem.has_value(); });
  if (unread != any.files.end()) {
    page.line({span_of(Verdict::unknown), format(": {} cannot be judged: {}", unread->file->path,
                                                 unread->file->problem->message)});
    if (any.files.size() == 1) return;
  } else if (no_code) {
    page.line({span_of(Verdict::no_device_code), format(": {} has no kernels", subject_of(check))});
    if (std::ranges::none_of(any.files, [](const FileResult& f) { return uses_cuda(*f.file); }))
      return;
  } else {
    page.line(
        {{subject_of(check), Style::bold},
         format(" runs on {} of {} architectures, {} of them natively", running,
                check.results.size(), count([](Verdict v) { return v == Verdict::native; }))});
  }
  page.gap();
  write_architectures(page, check);
  page.gap();
  page.line(format(
      "Every architecture is shown because {}. For causes and fixes, add --gpu and --driver.",
      check.survey.value_or("")));
}

}  // namespace

void write_check(Page& page, const CheckResult& check, bool modules) {
  if (check.survey) return write_survey(page, check);
  if (!check.fleet.empty() && !modules) return write_fleet(page, check);
  std::vector<const TargetResult*> order;
  order.reserve(check.results.size());
  for (const TargetResult& result : check.results) order.push_back(&result);
  std::ranges::stable_sort(order, std::greater(), &TargetResult::verdict);
  for (const TargetResult* result : order) {
    page.gap();
    write_target(page, check, *result, modules);
  }
}

}  // namespace cuvet::report
