#include "formats/archive/zip.hpp"

#include <libdeflate.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace cuvet::archive {
namespace {

struct ZipDirectory {
  uint64_t count = 0;
  uint64_t offset = 0;
};

// The end record is last but for a comment. In zip64 a locator before it points to a wider one.
ZipDirectory find_directory(Bytes bytes) {
  const uint64_t tail = bytes.size() - std::min<uint64_t>(bytes.size(), 22 + UINT16_MAX);
  const size_t found = bytes.text().substr(tail).rfind("PK\5\6");
  if (found == std::string_view::npos)
    throw_malformed(bytes.size(), "cut short: the zip directory is missing");
  const uint64_t end = tail + found;
  if (end < 20 || !bytes.matches(end - 20, "PK\6\7"))
    return {bytes.u16(end + 10), bytes.u32(end + 16)};
  const Bytes wide = bytes.slice(bytes.u64(end - 12), 56, "the zip64 end record");
  return {wide.u64(32), wide.u64(48)};
}

// Fields that are all ones have their real values in the zip64 extra block, in this order.
void widen(Bytes extra, std::initializer_list<uint64_t*> fields) {
  for (uint64_t at = 0; extra.holds(at, 4); at += 4 + uint64_t{extra.u16(at + 2)}) {
    if (extra.u16(at) != 1) continue;
    for (uint64_t* field : fields) {
      if (*field == UINT32_MAX) *field = extra.u64(std::exchange(at, at + 8) + 4);
    }
    return;
  }
}

// Stops after `most` bytes, and returns how many it gave.
uint64_t inflate_stream(Bytes packed, uint64_t most, const Sink& sink) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> guard(&stream, inflateEnd);
  std::string buffer(std::min(most, kMiB), '\0');
  uint64_t given = 0;
  Bytes piece = packed.slice(0, 0, "a member");
  for (int status = Z_OK; status != Z_STREAM_END && given < most;) {
    if (stream.avail_in == 0) {
      piece.drop_pages();
      piece = packed.slice(stream.total_in, std::min(packed.size() - stream.total_in, 8 * kMiB),
                           "a member");
      stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(piece.data()));
      stream.avail_in = static_cast<uInt>(piece.size());
    }
    const uint64_t room = std::min(buffer.size(), most - given);
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = static_cast<uInt>(room);
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw_malformed(packed.origin() + stream.total_in, "the compressed data is damaged");
    }
    given += room - stream.avail_out;
    sink({buffer.data(), room - stream.avail_out});
  }
  return given;
}

}  // namespace

bool ZipEntry::is_link() const { return S_ISLNK(mode); }

std::string ZipEntry::start(uint64_t most) const {
  if (method == kStored) return std::string(packed.text().substr(0, most));
  std::string text;
  inflate_stream(packed, std::min(most, size), [&](std::string_view piece) { text += piece; });
  return text;
}

Bytes ZipEntry::expand(std::optional<Spool>& spool) const {
  uint32_t sum = 0;
  const auto add = [&](std::string_view data) {
    sum = libdeflate_crc32(sum, data.data(), data.size());
  };
  bool whole = true;
  if (method == kStored) {
    for (uint64_t at = 0; at < packed.size(); at += 8 * kMiB) {
      const Bytes piece = packed.slice(at, std::min(packed.size() - at, 8 * kMiB), "a member");
      add(piece.text());
      piece.drop_pages();
    }
  } else if (char* memory = spool.emplace(size).memory()) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
        inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!inflater) throw std::bad_alloc();
    whole = libdeflate_deflate_decompress(inflater.get(), packed.data(), packed.size(), memory,
                                          size, nullptr) == LIBDEFLATE_SUCCESS;
    if (whole) add({memory, size});
    packed.drop_pages();
  } else {
    whole = size == inflate_stream(packed, size, [&](std::string_view piece) {
              add(piece);
              spool->append(piece);
            });
  }
  if (!whole || sum != crc)
    throw_malformed(packed.origin(), "the member does not match its checksum");
  return spool ? spool->finish() : packed.rebased();
}

bool is_zip(Bytes start) { return start.starts_with("PK\3\4") || start.starts_with("PK\5\6"); }

std::vector<ZipEntry> read_zip(Bytes bytes) {
  const ZipDirectory directory = find_directory(bytes);
  if (directory.count > kMaxEntries)
    throw LimitReached(format("it has over the limit of {} entries", kMaxEntries));
  std::vector<ZipEntry> entries;
  uint64_t dropped = 0;
  // Writers without zip64 let the count wrap at 65,536, so entries go on while there are any.
  for (uint64_t at = directory.offset;
       entries.size() < directory.count || bytes.matches(at, "PK\1\2");) {
    const Bytes record = bytes.slice(at, 46, "the zip directory");
    if (!record.starts_with("PK\1\2")) throw_malformed(at, "the zip directory is damaged");
    const Bytes name = bytes.slice(at + 46, record.u16(28), "a member's name");
    const Bytes extra = bytes.slice(at + 46 + name.size(), record.u16(30), "the zip directory");
    ZipEntry entry{std::string(name.text()),
                   record.u16(10),
                   record.u16(8),
                   record.u32(12),
                   record.u32(16),
                   record.u8(5) == 3 ? record.u32(38) >> 16U : 0,
                   record.u32(24)};
    uint64_t packed_size = record.u32(20);
    uint64_t offset = record.u32(42);
    widen(extra, {&entry.size, &packed_size, &offset});
    const Bytes local = bytes.slice(offset, 30, "a member");
    if (!local.starts_with("PK\3\4")) throw_malformed(offset, "a zip member should start here");
    entry.packed =
        bytes.slice(offset + 30 + local.u16(26) + local.u16(28), packed_size, "a member");
    entries.push_back(std::move(entry));
    at += 46 + name.size() + extra.size() + record.u16(32);
    if (offset > dropped + 32 * kMiB) bytes.slice(0, dropped = offset, "a member").drop_pages();
  }
  return entries;
}

}  // namespace cuvet::archive
