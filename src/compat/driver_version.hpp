#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/version.hpp"
#include "compat/tables.hpp"

namespace cuvet {

// A driver's release number: 535.104.05, Windows' 566.14, or only a branch, 535.
struct DriverNumber {
  std::array<int, 3> parts{};
  size_t given = 0;  // how many parts were written

  static std::optional<DriverNumber> parse(std::string_view text);
};

// The lowest driver release that something needs.
struct DriverFloor {
  std::string text;

  int branch() const;
  bool operator<(const DriverFloor& other) const;
};

// What a driver can do, as far as the rules care.
struct DriverInfo {
  std::string text;  // "535.104.05"
  // The exact release, where it is known and tells the driver's abilities.
  std::optional<DriverNumber> number;
  DriverBranch branch;
  // Nobody named this driver: it is the newest that supports the GPU.
  bool assumed = false;
  // It may be newer than the tables, so `branch` gives only the least that it can do.
  bool open_ended = false;

  static DriverInfo of(const DriverBranch& branch);
  // From the CUDA version that the driver itself reports.
  static DriverInfo of_cuda(Version cuda);

  Version cuda() const { return branch.cuda; }
  // "driver 535.104.05 (CUDA 12.2)"
  std::string label() const;
  // A driver given by its branch alone counts as the newest release of that branch.
  bool meets(const DriverFloor& floor) const;
};

// "535.104.05", "535", "R535", "566.14" or "12.2". Throws UsageError.
DriverInfo parse_driver(std::string_view text);

// The highest branch that is not above a release's first number.
const DriverBranch* branch_of(int first_number);
// The first branch that reports at least this CUDA version, or that reads this PTX.
const DriverBranch* first_branch_for_cuda(Version cuda);
const DriverBranch* first_branch_for_isa(Version isa);
// The release that came with the branch's first toolkit.
DriverFloor first_release(const DriverBranch& branch, bool windows);
// The lowest driver on which this version of the CUDA runtime starts. Nothing if the tables end
// before it.
std::optional<DriverFloor> runtime_floor(Version runtime, bool windows);

}  // namespace cuvet
