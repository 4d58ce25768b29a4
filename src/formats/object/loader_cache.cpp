#include "formats/object/loader_cache.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace cuvet::object {

std::vector<std::string> read_loader_cache(Bytes bytes) {
  constexpr uint64_t kHeaderBytes = 48;
  constexpr uint64_t kEntryBytes = 24;
  // Up to glibc 2.31, a table of an older form comes first.
  if (bytes.starts_with("ld.so-1.7.0"))
    bytes = bytes.from((16 + uint64_t{bytes.u32(12)} * 12 + 7) / 8 * 8, "the cache");
  if (!bytes.starts_with("glibc-ld.so.cache1.1")) throw_malformed(0, "it is no ld.so.cache");
  const Bytes entries =
      bytes.table(kHeaderBytes, bytes.u32(20), kEntryBytes, "the cache's entries");
  std::vector<std::string> paths;
  uint64_t total = 0;
  for (uint64_t at = 0; at < entries.size(); at += kEntryBytes) {
    const std::string_view path = bytes.string_at(entries.u32(at + 8), "a path");
    if ((total += path.size()) > 4 * bytes.size()) throw_malformed(at, "its paths overlap");
    paths.emplace_back(path);
  }
  return paths;
}

}  // namespace cuvet::object
