// A cubin is an ELF file for machine 190. There are two ABIs:
//
//                          ABI 7                       ABI 8
//   written by             up to 12.9, below sm_100    12.8 on for sm_100+; 13 on for everything
//   architecture           e_flags bits 0-7            e_flags bits 8-15
//   virtual architecture   e_flags bits 16-23          .note.nv.cuinfo (.note.nv.cuver in 12.x)
//   `a` target             e_flags 0x800               12.9: e_flags 0x8; 13: .nv.compat
//   toolkit                e_version: 118 is 11.8      "release 13.0" in .note.nv.tkinfo
//
// Kernel resources are records in .nv.info and .nv.info.NAME. They were compared with
// `cuobjdump -res-usage`; see scripts/compare-cuobjdump.py.
#pragma once

#include "formats/fatbin/image.hpp"
#include "formats/object/elf.hpp"

namespace cuvet::fatbin {

// Whether `bytes` starts with the ELF header of a cubin.
bool is_cubin(Bytes bytes);
// What the ELF header alone tells: the architecture, the ABI and, for ABI 7, the toolkit.
void read_cubin_header(Bytes bytes, Image& image);
// Whether the first bytes of a cubin show a kernel. False proves nothing.
bool start_shows_kernel(Bytes start);

// The kernels' names, from the first bytes of a cubin. Nothing if those do not hold them all.
std::optional<std::vector<std::string_view>> kernel_names_in_start(Bytes start);
// The toolkit of an ABI 8 cubin, if its first bytes reach the note that names it.
std::optional<Version> toolkit_in_start(Bytes start);

class Cubin {
 public:
  explicit Cubin(Bytes bytes);

  // Where it ends; `bytes` may go on.
  uint64_t size() const;
  Arch arch() const;
  std::optional<Capability> virtual_arch() const;
  std::optional<Version> toolkit() const;
  // From sm_90 on, a linked kernel's shared_bytes includes 1,024 bytes that the driver reserves,
  // if it has a shared section at all. cuobjdump reports the same figure.
  std::vector<Kernel> kernels() const;

 private:
  Bytes note(std::string_view section) const;

  object::Elf elf_;
  Image header_;
};

}  // namespace cuvet::fatbin
