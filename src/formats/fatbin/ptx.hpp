// The outline of a PTX module: its header and its functions. Instructions are not parsed.
#pragma once

#include <string_view>
#include <vector>

#include "formats/fatbin/image.hpp"

namespace cuvet::fatbin {

struct PtxHeader {
  Version isa;
  Arch arch;
  bool is_64bit = true;  // false only where the text says `.address_size 32`
  size_t end = 0;        // where it ends in the text
};

// A kernel or device function, or the declaration of one. All of it views the PTX text.
struct PtxFunction {
  bool is_kernel = false;
  std::string_view name;
  std::optional<std::string_view> parameters;  // inside the parentheses
  std::string_view directives;                 // between those and the body
  std::optional<std::string_view> body;        // inside the braces

  Kernel kernel() const;
};

struct Ptx {
  std::string_view text;  // without the padding that a fat binary adds
  PtxHeader header;
  std::vector<PtxFunction> functions;

  std::vector<Kernel> kernels() const;
};

// Whether the first word of `text` is `.version`, as in all PTX.
bool starts_like_ptx(std::string_view text);
// Nothing unless `text` starts with `.version` and `.target`.
std::optional<PtxHeader> read_ptx_header(std::string_view text);
Ptx read_ptx(std::string_view text);

}  // namespace cuvet::fatbin
