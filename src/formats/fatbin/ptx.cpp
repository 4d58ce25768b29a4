#include "formats/fatbin/ptx.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/fatbin/ptx_lexer.hpp"

namespace cuvet::fatbin {
namespace {

uint32_t small_number(std::string_view token) {
  return static_cast<uint32_t>(std::min<uint64_t>(parse_unsigned(token).value_or(0), UINT32_MAX));
}

Extent read_extent(PtxLexer& lexer) {
  Extent extent{small_number(lexer.next()), 1, 1};
  for (size_t i = 1; i < 3 && lexer.peek() == ","; ++i) {
    lexer.next();
    extent[i] = small_number(lexer.next());
  }
  return extent;
}

struct ParameterLayout {
  uint32_t size = 0;
  uint32_t alignment = 0;
};

// ".param .u64 a, .param .align 8 .b8 b[24]". After `.ptr`, `.align` is about what is pointed to.
std::vector<ParameterLayout> parameter_layouts(std::string_view text) {
  std::vector<ParameterLayout> layouts;
  PtxLexer lexer(text);
  bool pointer = false;
  for (auto token = lexer.next(); !token.empty(); token = lexer.next()) {
    if (token == "[" && !layouts.empty()) layouts.back().size *= small_number(lexer.next());
    if (!token.starts_with('.')) continue;
    for (const std::string_view part : split_any(token, ".")) {
      if (part == "param") {
        layouts.emplace_back();
        pointer = false;
      }
      if (layouts.empty()) continue;
      ParameterLayout& layout = layouts.back();
      if (part == "ptr") pointer = true;
      if (part == "align" && !pointer) layout.alignment = small_number(lexer.peek());
      const bool handle = part == "texref" || part == "surfref" || part == "samplerref";
      if (const uint32_t bits = handle ? 64 : small_number(part.substr(1)); bits >= 8) {
        layout.size = bits / 8;
        layout.alignment = std::max(layout.alignment, layout.size);
      }
    }
  }
  return layouts;
}

// True where `trap` is reached in a straight line, with nothing stored on the way: what is left of
// a kernel whose real body was compiled out. A message may be printed first.
bool body_only_traps(std::string_view body) {
  PtxLexer lexer(body);
  for (auto token = lexer.next(); !token.empty(); token = lexer.next()) {
    if (token == "trap") return true;
    const std::string_view opcode = token.substr(0, token.find('.'));
    const bool stores = opcode == "st" && !contains(token, ".param") && !contains(token, ".local");
    if (token == "@" || stores || opcode == "bra" || opcode == "brx" || opcode == "ret" ||
        opcode == "exit" || opcode == "atom" || opcode == "red") {
      return false;
    }
  }
  return false;
}

PtxFunction read_function(PtxLexer& lexer, std::string_view text, bool is_kernel) {
  PtxFunction function;
  function.is_kernel = is_kernel;
  function.name = lexer.next();
  while (function.name == "(" || function.name == ".attribute") {  // what it returns
    if (function.name == "(") lexer.enclosed('(', ')');
    function.name = lexer.next();
  }
  if (lexer.peek() == "(") {
    lexer.next();
    function.parameters = lexer.enclosed('(', ')');
  }
  const size_t start = lexer.position();
  for (auto token = lexer.next(); token != ";"; token = lexer.next()) {
    if (token.empty()) throw_malformed(start, "the PTX is cut short: a function has no body");
    if (token == ".pragma") {
      while (!token.empty() && token != ";") token = lexer.next();
    } else if (token == "{") {
      function.directives = text.substr(start, lexer.position() - 1 - start);
      function.body = lexer.enclosed('{', '}');
      break;
    }
  }
  return function;
}

}  // namespace

Kernel PtxFunction::kernel() const {
  Kernel kernel;
  kernel.name = name;
  kernel.code_bytes = body.value_or("").size();
  kernel.only_traps = body_only_traps(body.value_or(""));
  kernel.parameter_sizes.emplace();
  for (const auto& layout : parameter_layouts(parameters.value_or(""))) {
    kernel.parameter_sizes->push_back(layout.size);
    kernel.parameter_bytes =
        static_cast<uint32_t>(align_up(kernel.parameter_bytes, layout.alignment)) + layout.size;
  }
  PtxLexer lexer(directives);
  for (auto token = lexer.next(); !token.empty(); token = lexer.next()) {
    if (token == ".maxntid") kernel.max_threads = read_extent(lexer);
    if (token == ".reqntid") kernel.required_threads = read_extent(lexer);
    if (token == ".reqnctapercluster") kernel.cluster = read_extent(lexer);
    if (token == ".reqnctapercluster" || token == ".explicitcluster") kernel.needs_cluster = true;
  }
  return kernel;
}

std::vector<Kernel> Ptx::kernels() const {
  std::vector<Kernel> kernels;
  for (const PtxFunction& function : functions) {
    if (function.is_kernel && function.body) kernels.push_back(function.kernel());
  }
  return kernels;
}

bool starts_like_ptx(std::string_view text) { return PtxLexer(text).next() == ".version"; }

std::optional<PtxHeader> read_ptx_header(std::string_view text) {
  PtxLexer lexer(text);
  if (lexer.next() != ".version") return std::nullopt;
  const auto isa = Version::parse(lexer.next());
  if (!isa || lexer.next() != ".target") return std::nullopt;
  std::optional<Arch> arch = Arch::parse(lexer.next());
  while (lexer.peek() == ",") {  // "sm_70, debug", in either order
    lexer.next();
    const auto other = Arch::parse(lexer.next());
    if (!arch) arch = other;
  }
  if (!arch) return std::nullopt;
  bool is_64bit = true;
  if (lexer.peek() == ".address_size") {
    lexer.next();
    is_64bit = lexer.next() != "32";
  }
  return PtxHeader{*isa, *arch, is_64bit, lexer.position()};
}

Ptx read_ptx(std::string_view text) {
  text = text.substr(0, text.find('\0'));
  const auto header = read_ptx_header(text);
  if (!header) throw_malformed(0, "the PTX does not start with .version and .target");
  Ptx ptx{text, *header, {}};
  PtxLexer lexer(text);
  for (auto token = lexer.next(); !token.empty(); token = lexer.next()) {
    if (token == "{") lexer.enclosed('{', '}');  // an initialiser or debug data
    if (token == ".entry" || token == ".func") {
      ptx.functions.push_back(read_function(lexer, text, token == ".entry"));
    }
  }
  return ptx;
}

}  // namespace cuvet::fatbin
