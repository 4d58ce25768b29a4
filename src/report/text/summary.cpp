#include "report/text/summary.hpp"

#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "rules/target.hpp"

namespace cuvet::report {
namespace {

constexpr size_t kPackagesShown = 15;

std::string package_remark(const PackageResult& package) {
  const FileResult& worst = *package.files.front();
  const auto alike = static_cast<size_t>(
      std::ranges::count(package.files, package.verdict, &FileResult::standing));
  const auto optional =
      static_cast<size_t>(std::ranges::count_if(package.files, &FileResult::optional));
  std::vector<std::string> parts;
  if (package.verdict > Verdict::native) {
    parts.push_back(format("{}{}: {}", base_name(worst.file->path),
                           alike > 1 ? format(" and {} more", alike - 1) : "",
                           rules::summary_of(worst.reason)));
  }
  size_t unloaded = 0;
  for (const FileResult* file : package.files) unloaded += file->counts.for_other_gpus;
  if (unloaded > 0) parts.push_back(counted(unloaded, "module") + " for other GPUs");
  if (optional > 0) parts.push_back(counted(optional, "optional file") + " cannot run");
  return join(parts, "; ");
}

}  // namespace

std::vector<PackageResult> by_package(const TargetResult& result) {
  std::map<std::string_view, PackageResult> named;
  for (const FileResult* file : result.worst_first()) {
    if (!uses_cuda(*file->file) && file->findings.empty()) continue;
    PackageResult& package = named[file->file->package];
    package.name = file->file->package;
    package.verdict = std::max(package.verdict, file->standing());
    package.files.push_back(file);
  }
  std::vector<PackageResult> packages;
  packages.reserve(named.size());
  for (auto& [name, package] : named) packages.push_back(std::move(package));
  std::ranges::stable_sort(packages, std::greater(), [](const PackageResult& p) {
    return std::pair(p.verdict, p.files.size());
  });
  return packages;
}

std::vector<PackageRow> package_matrix(const CheckResult& check) {
  std::map<std::string, std::vector<Verdict>> named;
  for (size_t i = 0; i < check.results.size(); ++i) {
    for (const PackageResult& package : by_package(check.results[i])) {
      named.try_emplace(package.name, check.results.size()).first->second[i] = package.verdict;
    }
  }
  std::vector<PackageRow> rows;
  for (auto& [name, verdicts] : named) rows.push_back({name, std::move(verdicts)});
  std::ranges::stable_sort(rows, std::greater(),
                           [](const PackageRow& row) { return std::ranges::max(row.verdicts); });
  return rows;
}

void write_summary(Page& page, const TargetResult& result) {
  const std::vector<PackageResult> packages = by_package(result);
  size_t affected = 0;
  size_t working = 0;
  for (const PackageResult& package : packages) {
    for (const FileResult* file : package.files) {
      if (!file->optional) ++(runs(file->verdict) ? working : affected);
    }
  }
  if (packages.empty()) return;
  if (affected > 0 && working > 0) {
    page.line(format("  {} of {} that use CUDA {} affected. The other {} will run.",
                     with_commas(affected), counted(affected + working, "file"),
                     affected == 1 ? "is" : "are", with_commas(working)));
  }
  std::vector<std::vector<Span>> rows{heading({"verdict", "package", "files", ""})};
  for (size_t i = 0; i < std::min(packages.size(), kPackagesShown); ++i) {
    rows.push_back({span_of(packages[i].verdict), packages[i].name,
                    with_commas(packages[i].files.size()), package_remark(packages[i])});
  }
  if (packages.size() > kPackagesShown) {
    rows.push_back({"", format("and {} more", packages.size() - kPackagesShown), "",
                    format("none worse than {} (--json lists all)",
                           name_of(packages[kPackagesShown].verdict))});
  }
  page.gap();
  page.table(rows, "llr");
}

}  // namespace cuvet::report
