#pragma once

#include "report/text/page.hpp"

namespace cuvet::report {

// The files of one package that have to do with CUDA, or that have a finding.
struct PackageResult {
  std::string name;
  Verdict verdict = Verdict::no_device_code;
  std::vector<const FileResult*> files;  // worst first
};

// Worst first, then largest first.
std::vector<PackageResult> by_package(const TargetResult& result);

struct PackageRow {
  std::string name;
  std::vector<Verdict> verdicts;  // one for each target
};

// Worst first.
std::vector<PackageRow> package_matrix(const CheckResult& check);

// Says what is affected and what is not, then gives a row to each package.
void write_summary(Page& page, const TargetResult& result);

}  // namespace cuvet::report
