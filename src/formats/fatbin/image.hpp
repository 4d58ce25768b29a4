#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/arch.hpp"
#include "base/version.hpp"

namespace cuvet::fatbin {

enum class ImageKind : uint8_t { cubin, ptx, lto, unknown };
enum class Compression : uint8_t { none, lz4, zstd, unknown };

using Extent = std::array<uint32_t, 3>;

// One kernel, as one image describes it. PTX leaves registers and memory to the JIT.
struct Kernel {
  std::string name;  // mangled
  std::optional<uint32_t> registers;
  std::optional<uint64_t> shared_bytes;  // static, as cuobjdump reports it
  uint64_t reserved_shared_bytes = 0;    // the part of that which is the driver's
  std::optional<uint32_t> stack_bytes;
  uint64_t local_bytes = 0;
  uint64_t code_bytes = 0;
  uint32_t parameter_bytes = 0;
  std::optional<Extent> max_threads;  // launch bounds
  std::optional<Extent> required_threads;
  std::optional<Extent> cluster;
  bool needs_cluster = false;
  // Known for PTX only.
  bool only_traps = false;
  std::optional<std::vector<uint32_t>> parameter_sizes;

  uint64_t own_shared_bytes() const { return shared_bytes.value_or(0) - reserved_shared_bytes; }
};

// The concatenated entry that holds an image, and the image's place in its expanded payload.
struct Concatenation {
  uint64_t offset = 0;  // in the file
  uint64_t header_bytes = 0;
  uint64_t stored_bytes = 0;
  uint64_t expanded_bytes = 0;
  uint64_t image_at = 0;
};

// One cubin, PTX or LTO IR.
struct Image {
  ImageKind kind = ImageKind::unknown;
  Compression compression = Compression::none;
  bool is_64bit = true;
  bool debug = false;
  bool obfuscated = false;
  uint16_t kind_code = 0;  // as the entry header gives it
  Arch arch;
  Version version;  // the ISA of PTX; 1.7 or 1.8, the ELF ABI, for a cubin

  // Where it lies in its file. A bare image has no header and no padding.
  uint64_t offset = 0;
  uint64_t header_bytes = 0;
  uint64_t stored_bytes = 0;   // after the header, with padding
  uint64_t payload_bytes = 0;  // the same without padding
  uint64_t expanded_bytes = 0;
  // Where it shares one payload with others, `offset` and `header_bytes` are those of its inner
  // header, `payload_bytes` is the shared payload, and `stored_bytes` is its share of the entry.
  std::optional<Concatenation> concatenated;

  // What follows comes from the payload, and is set only where that was read.
  std::optional<Version> toolkit;
  bool toolkit_sampled = false;  // it was read from a cubin like this one, not from this one
  std::optional<Capability> virtual_arch;
  std::optional<Arch> text_arch;  // the `.target` of PTX, which need not be its header's
  std::string defect;             // why no JIT takes this PTX
  bool kernels_read = false;  // in full; otherwise `kernels` holds their names alone, or nothing
  std::vector<Kernel> kernels;

  uint64_t total_bytes() const { return header_bytes + stored_bytes; }
  // The driver chooses by `arch`, and then compiles for this.
  Arch code_arch() const { return text_arch.value_or(arch); }
  // "sm_90a", "compute_90" or "lto_90"
  std::string target() const;
  // "cubin sm_90a", "PTX compute_90"
  std::string label() const;
};

const char* name_of(ImageKind kind);
const char* name_of(Compression compression);

}  // namespace cuvet::fatbin
