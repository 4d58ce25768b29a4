#include "formats/fatbin/image.hpp"

#include "base/format.hpp"

namespace cuvet::fatbin {

std::string Image::target() const {
  if (kind == ImageKind::lto) return "lto_" + arch.suffix();
  return kind == ImageKind::ptx ? arch.compute() : arch.sm();
}

std::string Image::label() const {
  if (kind == ImageKind::unknown) return format("kind {} {}", kind_code, target());
  return format("{} {}", std::array{"cubin", "PTX", "LTO IR"}[static_cast<size_t>(kind)], target());
}

const char* name_of(ImageKind kind) {
  return std::array{"cubin", "ptx", "lto", "unknown"}[static_cast<size_t>(kind)];
}

const char* name_of(Compression compression) {
  return std::array{"none", "lz4", "zstd", "unknown"}[static_cast<size_t>(compression)];
}

}  // namespace cuvet::fatbin
