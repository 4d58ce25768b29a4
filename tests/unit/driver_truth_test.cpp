#include <algorithm>

#include "base/csv.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "extract/binary.hpp"
#include "judge/judge.hpp"
#include "rules/fit.hpp"
#include "support.hpp"

namespace cuvet {
namespace {

void expect_recorded_loads(const std::string& csv, const char* driver) {
  const std::string table = test_data("driver-truth/" + csv);
  int rows = 0;
  for (CsvRows row(table); row.next(); ++rows) {
    const std::string name(row["file"]);
    SCOPED_TRACE(name + " " + std::string(row["env"]));
    Target target = target_of("H200", driver);
    target.jit = JitSettings::from({{std::string(split(row["env"], '=')[0]), "1"}});
    const std::string bytes = test_data("driver-truth/cases/" + name);
    const FileFacts file = extract::read_binary(name, Bytes(bytes));
    ASSERT_FALSE(file.problem) << file.problem->message;

    const FileResult result = judge::judge_file(file, target, {});
    EXPECT_EQ(std::to_string(result.error), row["error"]);
    EXPECT_EQ(runs(result.verdict), row["error"] == "0");
    if (row["error"] != "0") continue;
    const size_t chosen = result.loads.at(0).image.value();
    EXPECT_EQ(std::to_string(chosen), row["chosen_image"]);
    const fatbin::Image& image = file.modules[0].images[chosen];
    EXPECT_EQ(std::to_string(image.virtual_arch.value_or(image.arch.cc).number()),
              row["ptx_version_attribute"]);
  }
  EXPECT_EQ(rows, 675);
}

TEST(DriverTruth, EveryLoadOn580IsPredicted) {
  expect_recorded_loads("expected.csv", "580.178.04");
}

TEST(DriverTruth, EveryLoadOn595IsPredicted) {
  expect_recorded_loads("expected-595.csv", "595.45.04");
}

TEST(DriverTruth, NewerKindsOfFileArePredicted) {
  const std::string table = test_data("driver-truth/more.csv");
  int rows = 0;
  for (CsvRows row(table); row.next(); ++rows) {
    const std::string name(row["file"]);
    const std::string driver(row["driver"]);
    SCOPED_TRACE(format("{} {}", name, driver));
    const std::string bytes = test_data("driver-truth/more/" + name);
    const FileResult result =
        judge::judge_file(extract::read_binary(name, Bytes(bytes)), target_of("H100", driver), {});
    EXPECT_EQ(std::to_string(result.error), row["error"]);
    EXPECT_EQ(name_of(result.verdict), row["verdict"]);
    EXPECT_EQ(result.findings.at(0).basis, Basis::measured);
  }
  EXPECT_EQ(rows, 18);
}

TEST(PtxasPairs, EveryProbedPairIsPredicted) {
  const std::string table = test_data("ptxas_pairs.csv");
  int rows = 0;
  for (CsvRows row(table); row.next(); ++rows) {
    const Version toolkit = Version::parse(row["toolkit"]).value();
    const Arch ptx = arch_of(row["ptx_target"]);
    std::vector<std::string> accepted;
    for (const rules::Architecture& known : rules::architectures()) {
      for (const Variant variant : {Variant::plain, Variant::specific, Variant::family}) {
        if (rules::ptxas_accepts(toolkit, ptx, {known.cc, variant}))
          accepted.push_back(Arch{known.cc, variant}.sm());
      }
    }
    // ptxas 12.8 takes `f` targets, which came with 12.9, as if they were plain. No driver does.
    const bool undocumented = toolkit == Version{12, 8} && ptx.variant == Variant::family;
    EXPECT_EQ(join(accepted, " "), undocumented ? "" : row["accepted_arch_values"])
        << row["toolkit"] << " " << row["ptx_target"];
  }
  EXPECT_EQ(rows, 280);
}

}  // namespace
}  // namespace cuvet
