// A static runtime leaves no version string, stripped or not. But cudaRuntimeGetVersion stores the
// version through its argument and returns 0, and that code is the same in every release:
//
//   x86-64 Linux     movl $13000,(%rdi); xor %eax,%eax         twice in the runtime (9.2 to 13.2)
//   x86-64 Windows   mov $1,%eax; ret; movl $12090,(%rcx); xor %eax,%eax; ret   (11.8, 12.9)
//   AArch64          mov w2,#13050; mov w0,#0; str w2,[x1]; ret                 (12.9 to 13.5)
//
// Libraries have version functions of their own that look alike, hence the marker and the count.
#include "extract/runtime_version.hpp"

#include <algorithm>
#include <map>

#include "base/limits.hpp"
#include "base/search.hpp"
#include "base/text.hpp"
#include "rules/tables.hpp"

namespace cuvet::extract {
namespace {

struct VersionPattern {
  std::string_view anchor;
  // The version that the code at an anchor stores, or 0.
  uint32_t (*read)(Bytes code, uint64_t at);
  int occurrences;
};

uint32_t read_linux_x86(Bytes code, uint64_t at) {
  return at >= 4 && code.matches(at - 4, "\xc7\x07") ? code.u32(at - 2) : 0;
}

uint32_t read_windows_x86(Bytes code, uint64_t at) {
  return code.matches(at + 12, "\x33\xc0\xc3") ? code.u32(at + 8) : 0;
}

uint32_t read_aarch64(Bytes code, uint64_t at) {
  if (at < 4 || !code.holds(at, 12) || code.u32(at + 8) != 0xd65f03c0) return 0;
  const uint32_t move = code.u32(at - 4);
  const uint32_t store = code.u32(at + 4);
  const bool same_register = (move & 0x1fU) == (store & 0x1fU);
  const bool opcodes = (move & 0xffe00000) == 0x52800000 && (store & 0xfffffc00) == 0xb9000000;
  return opcodes && same_register ? (move >> 5U) & 0xffffU : 0;
}

std::vector<VersionPattern> patterns_for(const object::HostFile& host) {
  using namespace std::string_view_literals;
  if (host.machine == object::Machine::aarch64) return {{"\x00\x00\x80\x52"sv, read_aarch64, 1}};
  if (host.machine != object::Machine::x86_64) return {};
  if (host.format != object::HostFormat::elf)
    return {{"\xb8\x01\x00\x00\x00\xc3\xc7\x01"sv, read_windows_x86, 1}};
  // Up to 10.x, one of the two clears only %al.
  return {{"\x00\x00\x31\xc0"sv, read_linux_x86, 2}, {"\x00\x00\x30\xc0"sv, read_linux_x86, 2}};
}

bool is_cuda_number(uint32_t number) {
  return number >= 7000 && number < 30000 && number % 10 == 0 && number % 1000 < 100;
}

// The runtime is linked after the code that calls it, so the search runs from the end.
std::optional<Version> stored_version(const object::HostFile& host) {
  const auto patterns = patterns_for(host);
  std::map<uint32_t, int> seen;
  for (auto region = host.regions.rbegin(); region != host.regions.rend(); ++region) {
    const Bytes code = region->bytes;
    for (uint64_t end = region->code ? code.size() : 0; end > 0;) {
      const uint64_t start = end - std::min(end, kMiB);
      for (const VersionPattern& pattern : patterns) {
        const std::string_view text = code.text().substr(0, end + pattern.anchor.size());
        for (uint64_t at = start; (at = find_one(text, at, pattern.anchor)) < end; ++at) {
          const uint32_t number = pattern.read(code, at);
          if (is_cuda_number(number) && ++seen[number] >= pattern.occurrences) {
            return Version::from_cuda_number(static_cast<int>(number));
          }
        }
      }
      code.slice(start, end - start, "code").drop_pages();
      end = start;
    }
  }
  return std::nullopt;
}

std::optional<RuntimeUse> runtime_named(std::string_view file_name, RuntimeUse::Link link) {
  const LibraryName name = split_library_name(base_name(file_name));
  const auto version = Version::parse(name.number);
  if (lower(name.stem) != "cudart" || !version) return std::nullopt;
  // Every 11.x runtime is named 11.0.
  return RuntimeUse{link, version, version->major < 11};
}

}  // namespace

std::optional<Compiler> find_compiler(const object::HostFile& host, std::string_view file_name,
                                      std::string_view library_name) {
  const std::string stem = lower(split_library_name(library_name).stem);
  using Kind = Compiler::Kind;
  const bool ptxas = stem.starts_with("ptxas") && host.kind == object::HostKind::executable;
  if (!ptxas && stem != "nvrtc" && !stem.starts_with("nvjitlink")) return std::nullopt;
  const Kind kind = ptxas ? Kind::ptxas : stem == "nvrtc" ? Kind::nvrtc : Kind::nvjitlink;
  // Every NVRTC from 11.2 to 11.8 is named 11.2, so the banner is the better witness.
  constexpr std::string_view kBanner = "Cuda compilation tools, release ";
  for (const object::Region& region : host.regions) {
    const std::string_view text = region.data ? region.bytes.text() : "";
    for (uint64_t at = 0; (at = find_one(text, at, kBanner)) < text.size(); ++at) {
      const std::string_view rest = text.substr(at + kBanner.size(), 8);
      if (const auto version = Version::parse(rest.substr(0, rest.find(','))))
        return Compiler{kind, *version};
    }
  }
  const std::string number = split_library_name(file_name).number;
  const auto version = contains(number, ".") ? Version::parse(number) : std::nullopt;
  return version ? std::optional(Compiler{kind, *version}) : std::nullopt;
}

std::optional<RuntimeUse> find_runtime(const object::HostFile& host, std::string_view library_name,
                                       RuntimeMarks marks) {
  const auto itself = runtime_named(library_name, RuntimeUse::Link::itself);
  if (const auto version = marks.error_names ? stored_version(host) : std::nullopt) {
    return RuntimeUse{itself ? itself->link : RuntimeUse::Link::linked_in, version};
  }
  if (itself) return itself;
  if (marks.hybrid_shim && host.format != object::HostFormat::elf)
    return RuntimeUse{RuntimeUse::Link::linked_in, Version{13, 0}, false};
  for (const std::string& needed : host.linkage.needed) {
    if (auto runtime = runtime_named(needed, RuntimeUse::Link::needed)) return runtime;
  }
  return std::nullopt;
}

}  // namespace cuvet::extract
