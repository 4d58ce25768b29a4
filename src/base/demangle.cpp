#define HAVE_DECL_BASENAME 1  // or libiberty.h declares its own, which clashes with the C library's
#include <libiberty/demangle.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace cuvet::inline base {
namespace {

// A 300-byte symbol can describe terabytes of text, and __cxa_demangle cannot be stopped. This is
// the same demangler, in the form that hands out text as it goes. That form allocates nothing, so
// an exception may pass through it. Its licence gives unlimited permission to link it into a
// program.
std::optional<std::string> bounded_demangle(const char* symbol) {
  struct TooLong {};
  const auto append = [](const char* piece, size_t length, void* opaque) {
    auto& text = *static_cast<std::string*>(opaque);
    if (text.size() > 64 * kKiB) throw TooLong();
    text.append(piece, length);
  };
  try {
    std::string text;
    if (cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_TYPES, append, &text) != 0)
      return text;
    return std::nullopt;
  } catch (const TooLong&) {
    return std::nullopt;
  }
}

// The demangler refuses symbols over 1,024 bytes, as CUTLASS's are. Their start is still of use:
// "_ZN7cutlass6KernelI..." gives "cutlass::Kernel<...>".
std::string leading_name(std::string_view symbol) {
  std::vector<std::string> parts;
  const bool nested = symbol.starts_with("_ZN");
  symbol.remove_prefix(nested ? 3 : 2);
  while (nested || parts.empty()) {
    const size_t digits = std::min(symbol.find_first_not_of("0123456789"), symbol.size());
    const uint64_t length = parse_unsigned(symbol.substr(0, digits)).value_or(0);
    if (length == 0 || length > symbol.size() - digits) break;
    parts.emplace_back(symbol.substr(digits, length));
    symbol.remove_prefix(digits + length);
  }
  return parts.empty() || !symbol.starts_with('I') ? "" : join(parts, "::") + "<...>";
}

}  // namespace

std::string demangle(const std::string& symbol) {
  // With -rdc, nvcc puts "__nv_static_N_<file id>_" before the symbol of a static kernel.
  const size_t start = symbol.starts_with("__nv_static_") ? symbol.find("__Z") + 1 : 0;
  if (symbol.compare(start, 2, "_Z") != 0) return symbol;
  if (auto text = bounded_demangle(symbol.c_str() + start)) return std::move(*text);
  const std::string name = leading_name(std::string_view(symbol).substr(start));
  return name.empty() ? symbol : name;
}

bool is_function_named(const std::string& symbol, std::string_view name) {
  const std::string text = symbol == name ? symbol : demangle(symbol);
  const std::string_view bare = std::string_view(text).substr(text.starts_with("void ") ? 5 : 0);
  return text == name || bare == name || (bare.starts_with(name) && bare[name.size()] == '(');
}

}  // namespace cuvet::inline base
