#include <cxxabi.h>

#include <csetjmp>
#include <cstddef>
#include <memory>

#include "base/limits.hpp"
#include "base/text.hpp"

// A 300-byte symbol can describe terabytes of text, and __cxa_demangle cannot be stopped. The
// static libstdc++, which the program links, also has a form that hands out text as it goes.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" __attribute__((weak)) int __gcclibcxx_demangle_callback(
    const char*, void (*)(const char*, size_t, void*), void*);

namespace cuvet::inline base {
namespace {

struct DemangledText {
  std::string text;
  std::jmp_buf too_long;
};

void append_demangled(const char* piece, size_t length, void* opaque) {
  auto* out = static_cast<DemangledText*>(opaque);
  if (out->text.size() > 64 * kKiB) std::longjmp(out->too_long, 1);
  out->text.append(piece, length);
}

bool run_demangler(const char* symbol, DemangledText& out) {
  if (__gcclibcxx_demangle_callback == nullptr) {
    const std::unique_ptr<char, decltype(&std::free)> text(
        abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
    if (text) out.text = text.get();
    return text != nullptr;
  }
  if (setjmp(out.too_long) != 0) return false;
  return __gcclibcxx_demangle_callback(symbol, append_demangled, &out) == 0;
}

// The demangler refuses symbols over 1,024 bytes, as CUTLASS's are. Their start is still of use:
// "_ZN7cutlass6KernelI..." gives "cutlass::Kernel<...>".
std::string leading_name(std::string_view symbol) {
  std::vector<std::string> parts;
  symbol.remove_prefix(symbol.starts_with("_ZN") ? 3 : 2);
  for (;;) {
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
  DemangledText out{};
  if (run_demangler(symbol.c_str() + start, out)) return std::move(out.text);
  const std::string name = leading_name(std::string_view(symbol).substr(start));
  return name.empty() ? symbol : name;
}

bool is_function_named(const std::string& symbol, std::string_view name) {
  const std::string text = symbol == name ? symbol : demangle(symbol);
  const std::string_view bare = std::string_view(text).substr(text.starts_with("void ") ? 5 : 0);
  return text == name || bare == name || (bare.starts_with(name) && bare[name.size()] == '(');
}

}  // namespace cuvet::inline base
