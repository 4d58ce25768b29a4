#include "formats/object/host_file.hpp"

#include <array>

namespace cuvet::object {

bool looks_like_cuda_symbol(std::string_view name) {
  if (name.starts_with("__")) name.remove_prefix(2);
  return name.starts_with("cu") || name.starts_with("nv") || name.starts_with("nccl");
}

const char* name_of(HostFormat host_format) {
  return std::array{"none", "elf", "pe", "coff"}[static_cast<size_t>(host_format)];
}

const char* name_of(HostKind kind) {
  return std::array{"none", "executable", "library", "object"}[static_cast<size_t>(kind)];
}

const char* name_of(Machine machine) {
  return std::array{"other", "x86-64", "aarch64", "x86"}[static_cast<size_t>(machine)];
}

}  // namespace cuvet::object
