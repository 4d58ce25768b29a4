#include "rules/fit.hpp"

#include "base/format.hpp"
#include "formats/fatbin/ptx_lexer.hpp"
#include "rules/target.hpp"

namespace cuvet::rules {
namespace {

// Tegra parts neither take nor supply other cubins. For 8.x that ends with CUDA 13.2.
bool keeps_to_itself(Capability cc, Version driver) {
  const Architecture* known = find_architecture(cc);
  return known != nullptr && known->tegra && !(cc.major == 8 && driver >= Version{13, 2});
}

// A capability that the tables lack is taken to be in the family of its major version.
std::string family_of(Capability cc) {
  const Architecture* known = find_architecture(cc);
  return known != nullptr ? std::string(known->family) : format("{}x", cc.major);
}

}  // namespace

Fit cubin_fit(Arch built, Capability gpu, Version driver) {
  if (built.cc == gpu) return Fit::fits;
  if (built.cc.major != gpu.major) return Fit::other_major;
  if (built.cc.minor > gpu.minor) return Fit::gpu_too_old;
  if (built.variant == Variant::specific) return Fit::needs_exact_gpu;
  return keeps_to_itself(built.cc, driver) || keeps_to_itself(gpu, driver) ? Fit::tegra : Fit::fits;
}

Fit ptx_fit(Arch built, Capability gpu) {
  if (built.cc > gpu) return Fit::gpu_too_old;
  if (built.variant == Variant::plain || built.cc == gpu) return Fit::fits;
  const bool same_family = family_of(built.cc) == family_of(gpu);
  if (built.variant == Variant::family) return same_family ? Fit::fits : Fit::other_family;
  // One family under two majors is one chip under two names: 10.1 became 11.0.
  return same_family && built.cc.major != gpu.major ? Fit::fits : Fit::needs_exact_gpu;
}

bool ptxas_accepts(Version toolkit, Arch ptx, Arch output) {
  const auto isa = first_isa_for(ptx);
  const Toolkit* release = find_toolkit(toolkit);
  if (!isa || (release != nullptr && release->isa < *isa)) return false;
  if (ptx.variant == Variant::specific && output.variant != Variant::specific) return false;
  return toolkit_targets(toolkit, output) && ptx_fit(ptx, output.cc) == Fit::fits;
}

std::string ptx_header_defect(const fatbin::Image& image) {
  if (const auto least = first_isa_for(image.code_arch()); least && image.version < *least) {
    return format("its target needs ISA {}, but it declares {}", least->str(), image.version.str());
  }
  return image.defect;
}

std::string ptx_instruction_defect(const fatbin::Ptx& ptx) {
  for (const fatbin::PtxFunction& function : ptx.functions) {
    fatbin::PtxLexer lexer(function.body.value_or(""));
    for (auto token = lexer.next(); !token.empty(); token = lexer.next()) {
      const size_t dot = token.find('.');
      if (dot == std::string_view::npos || dot + 2 >= token.size()) continue;  // a name, or v.x
      for (const PtxInstruction& instruction : ptx_instructions()) {
        if (instruction.first > ptx.header.arch.cc && instruction.opcode == token.substr(0, dot)) {
          return format("it uses {}, which needs .target {} or higher", instruction.opcode,
                        instruction.first.sm());
        }
      }
    }
  }
  return {};
}

}  // namespace cuvet::rules
