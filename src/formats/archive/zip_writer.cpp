#include <libdeflate.h>

#include <algorithm>

#include "formats/archive/zip.hpp"

namespace cuvet::archive {
namespace {

template <typename... Fields>
std::string fields_of(const Fields&... fields) {
  return (std::string(bytes_of(fields)) + ...);
}

}  // namespace

void ZipEntry::replace(std::string_view content, std::string& storage) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> deflater(
      libdeflate_alloc_compressor(6), libdeflate_free_compressor);
  if (!deflater) throw std::bad_alloc();
  storage.resize(libdeflate_deflate_compress_bound(deflater.get(), content.size()));
  storage.resize(libdeflate_deflate_compress(deflater.get(), content.data(), content.size(),
                                             storage.data(), storage.size()));
  method = kDeflated;
  crc = libdeflate_crc32(0, content.data(), content.size());
  size = content.size();
  packed = Bytes(storage);
}

std::string write_zip(const std::vector<ZipEntry>& entries) {
  constexpr uint16_t kSizesFollow = 8;
  constexpr uint16_t kNone = 0;
  std::string out;
  std::string directory;
  for (const ZipEntry& entry : entries) {
    const uint64_t offset = out.size();
    const bool wide = std::max({entry.size, entry.packed.size(), offset}) >= UINT32_MAX;
    const auto narrow = [&](uint64_t value) {
      return wide ? UINT32_MAX : static_cast<uint32_t>(value);
    };
    const std::string extra =
        wide ? fields_of(uint16_t{1}, uint16_t{24}, entry.size, entry.packed.size(), offset) : "";
    const std::string common = fields_of(
        static_cast<uint16_t>(wide ? 45 : 20), static_cast<uint16_t>(entry.flags & ~kSizesFollow),
        entry.method, entry.time, entry.crc, narrow(entry.packed.size()), narrow(entry.size),
        static_cast<uint16_t>(entry.name.size()), static_cast<uint16_t>(extra.size()));
    out.append("PK\3\4")
        .append(common)
        .append(entry.name)
        .append(extra)
        .append(entry.packed.text());
    directory.append("PK\1\2")
        .append(fields_of(static_cast<uint16_t>(entry.mode != 0 ? 0x32d : 0x2d)))
        .append(common);
    directory.append(fields_of(kNone, kNone, kNone, entry.mode << 16U, narrow(offset)))
        .append(entry.name)
        .append(extra);
  }
  const uint64_t start = out.size();
  const uint64_t count = entries.size();
  out += directory;
  if (count >= UINT16_MAX || out.size() >= UINT32_MAX) {
    const uint64_t record = out.size();
    out.append("PK\6\6").append(fields_of(uint64_t{44}, uint16_t{45}, uint16_t{45}, uint64_t{0},
                                          count, count, uint64_t{directory.size()}, start));
    out.append("PK\6\7").append(fields_of(uint32_t{0}, record, uint32_t{1}));
  }
  const auto short_count = static_cast<uint16_t>(std::min<uint64_t>(count, UINT16_MAX));
  return out.append("PK\5\6").append(
      fields_of(uint32_t{0}, short_count, short_count, static_cast<uint32_t>(directory.size()),
                static_cast<uint32_t>(std::min<uint64_t>(start, UINT32_MAX)), kNone));
}

}  // namespace cuvet::archive
