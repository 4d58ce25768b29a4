#pragma once

#include <vector>

#include "model/program.hpp"

namespace cuvet::resolve {

// Finds the symbols that a file imports and that nothing in its process defines.
class SymbolResolver {
 public:
  explicit SymbolResolver(const Program& program) : program_(program) {}

  // `closure` is what loading `root` brings in, and `earlier` what the process held before.
  std::vector<Undefined> undefined_in(const Part& file, const Part& root,
                                      const std::vector<const Part*>& closure,
                                      const std::vector<const Part*>& earlier) const;

 private:
  bool may_come_from_elsewhere(uint32_t hash, const Part& root,
                               const std::vector<const Part*>& closure, bool has_family) const;

  const Program& program_;
};

// Whether symbols are worth resolving here: it is a GPU program, and all its libraries were read.
bool can_resolve_symbols(const std::vector<const Part*>& closure);

}  // namespace cuvet::resolve
