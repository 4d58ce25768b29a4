#pragma once

#include "rewrite/package_rewrite.hpp"

namespace cuvet::rewrite {

// Writes a rewritten copy of a file or folder, keeping modes and links. It is made under a
// temporary name, read back, and only then renamed, so `output` never holds part of a result. With
// no `output`, only the sizes are found. Fills in the result's `output` and sizes.
void rewrite_path(RewriteResult& result, const std::optional<std::string>& output,
                  const BinaryRewrite& rewrite);

}  // namespace cuvet::rewrite
