#include "advice/advise.hpp"

#include <algorithm>

#include "advice/remedies.hpp"
#include "base/format.hpp"
#include "rules/driver_version.hpp"

namespace cuvet::advice {
namespace {

const Finding& finding_of(const TargetResult& result, const Trouble& trouble) {
  return result.files[trouble.files.front()].findings[trouble.finding];
}

// Errors before warnings, and each kind of trouble once: many files often share one.
std::vector<Trouble> group_troubles(const TargetResult& result) {
  std::vector<Trouble> troubles;
  for (size_t f = 0; f < result.files.size(); ++f) {
    const FileResult& file = result.files[f];
    for (size_t i = 0; i < file.findings.size(); ++i) {
      const Finding& finding = file.findings[i];
      const bool error = finding.severity == Severity::error;
      if (finding.severity == Severity::note ||
          (error && (file.optional || finding.reason != file.reason)))
        continue;
      const auto same = std::ranges::find_if(troubles, [&](const Trouble& trouble) {
        const Finding& other = finding_of(result, trouble);
        return other.reason == finding.reason && other.severity == finding.severity &&
               (finding.reason != reason::kMissingLibrary || other.message == finding.message);
      });
      (same == troubles.end() ? troubles.emplace_back(Trouble{i}) : *same).files.push_back(f);
    }
  }
  std::ranges::stable_sort(troubles, std::greater(),
                           [&](const Trouble& t) { return finding_of(result, t).severity; });
  return troubles;
}

std::vector<Remedy> fixes_for_one_file(const TargetResult& result) {
  std::vector<Remedy> fixes;
  for (const Finding& finding : result.files.front().findings) {
    if (runs(result.verdict) || finding.severity == Severity::error)
      std::ranges::copy(finding.remedies, std::back_inserter(fixes));
  }
  return fixes;
}

std::vector<Remedy> fixes_for_troubles(const TargetResult& result) {
  std::vector<Remedy> fixes;
  for (size_t i = 0; i < std::min(result.troubles.size(), kTroublesExplained); ++i) {
    const Finding& finding = finding_of(result, result.troubles[i]);
    if (finding.severity != finding_of(result, result.troubles[0]).severity) break;
    for (Remedy remedy : finding.remedies) {
      // One driver has to serve every file; any other remedy mends only its own package.
      if (remedy.effort == Effort::driver && result.min_driver &&
          !rules::meets(result.target.driver, *result.min_driver)) {
        remedy.text = format("Update the driver to {} or later.", result.min_driver->text);
      } else {
        remedy.text =
            format("{}: {}", result.files[result.troubles[i].files[0]].file->package, remedy.text);
      }
      fixes.push_back(std::move(remedy));
    }
  }
  return fixes;
}

}  // namespace

void advise(const Program& program, TargetResult& result) {
  for (FileResult& file : result.files) add_remedies(program, file, result.target_of(*file.file));
  result.troubles = group_troubles(result);
  result.fixes = result.files.size() == 1 ? fixes_for_one_file(result) : fixes_for_troubles(result);
  for (Finding& finding : result.findings) {
    if (finding.reason == reason::kDeclaredFloor && finding.severity == Severity::warning &&
        runs(result.verdict)) {
      finding.remedies.push_back({Effort::setting, "Skip that check. The flag for docker run:",
                                  "-e NVIDIA_DISABLE_REQUIRE=1"});
    }
    std::ranges::copy(finding.remedies, std::back_inserter(result.fixes));
  }
  std::ranges::stable_sort(result.fixes, {}, &Remedy::effort);
}

}  // namespace cuvet::advice
