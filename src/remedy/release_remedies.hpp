// What the catalog adds to a result: the releases to install instead, and pins that cannot run.
#pragma once

#include <functional>
#include <mutex>

#include "catalog/catalog.hpp"
#include "model/result.hpp"

namespace cuvet::remedy {

// The error of this file that another release of its package could mend, or null.
const Finding* error_of_the_release(const FileResult& file);
// Whether this is one of the remedies that Releases::moves() gives.
bool moves_releases(const Remedy& remedy);

// Opens the catalog when it is first wanted. Several threads may call it.
class Releases {
 public:
  // Without a catalog it knows no release. `python` is for packages whose own place does not tell.
  Releases(const Program& program, std::function<const catalog::Catalog&()> catalog,
           std::optional<uint32_t> python)
      : program_(program), catalog_(std::move(catalog)), python_(python) {}

  // The packages that would move with this file's, if other releases could mend its failure.
  std::vector<const Package*> movable_group(const FileResult& file) const;
  // Commands that install releases of that group which run on all the targets. PyPI's comes first.
  std::vector<Remedy> moves(const std::vector<const Package*>& group,
                            const std::vector<Target>& targets) const;
  // A warning for each wheel that was named without a requirement of which no release runs.
  std::vector<Finding> pins_that_cannot_run(const TargetResult& result) const;

 private:
  std::optional<Finding> pin_finding(const Package& package, const Need& need,
                                     const Target& target) const;

  const Program& program_;
  std::function<const catalog::Catalog&()> catalog_;
  std::optional<uint32_t> python_;
  mutable std::recursive_mutex mutex_;
};

// From lib/python3.11 in its path, or cp311 in its wheel's name; or else `python`.
catalog::Interpreter interpreter_of(const Package& package, uint32_t python);

}  // namespace cuvet::remedy
