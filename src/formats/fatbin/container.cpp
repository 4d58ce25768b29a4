#include "formats/fatbin/container.hpp"

#include <algorithm>
#include <cstddef>
#include <iterator>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace cuvet::fatbin {
namespace {

ImageKind kind_of(uint16_t code) {
  switch (code) {
    case EntryHeader::kPtx:
    case EntryHeader::kRelocatablePtx:
      return ImageKind::ptx;
    case EntryHeader::kCubin:
      return ImageKind::cubin;
    case EntryHeader::kLto:
      return ImageKind::lto;
    default:
      return ImageKind::unknown;
  }
}

Compression compression_of(uint64_t flags) {
  if ((flags & EntryHeader::kOtherCompression) != 0) return Compression::unknown;
  if ((flags & EntryHeader::kZstd) != 0) return Compression::zstd;
  return (flags & EntryHeader::kLz4) != 0 ? Compression::lz4 : Compression::none;
}

Image image_of(const EntryHeader& header, uint64_t offset) {
  Image image;
  image.kind = kind_of(header.kind);
  if (header.arch > 999 || (header.arch < 10 && image.kind != ImageKind::unknown)) {
    throw_malformed(offset, format("an image names architecture {}", header.arch));
  }
  image.kind_code = header.kind;
  image.compression = compression_of(header.flags);
  image.is_64bit = (header.flags & EntryHeader::k64Bit) != 0;
  image.debug = (header.flags & EntryHeader::kDebug) != 0;
  image.obfuscated = (header.flags & EntryHeader::kObfuscated) != 0;
  image.arch.cc = Capability::from_number(static_cast<int>(header.arch));
  if ((header.flags & EntryHeader::kFamily) != 0) image.arch.variant = Variant::family;
  if ((header.flags & EntryHeader::kSpecific) != 0) image.arch.variant = Variant::specific;
  image.version = {header.version_major, header.version_minor};
  image.offset = offset;
  return image;
}

Image read_entry(Bytes bytes) {
  // An entry from before compression may end after its flags.
  constexpr uint64_t kShortestHeader = offsetof(EntryHeader, obfuscation_key);
  const uint64_t header_bytes = bytes.read<uint32_t>(4, "a fat binary entry");
  if (header_bytes < kShortestHeader) {
    throw_malformed(bytes.origin(),
                    format("a fat binary entry has a {}-byte header", header_bytes));
  }
  EntryHeader header{};
  std::memcpy(&header, bytes.slice(0, header_bytes, "a fat binary entry").data(),
              std::min<uint64_t>(header_bytes, sizeof(header)));
  bytes.slice(header_bytes, header.stored_bytes, "an image");

  Image image = image_of(header, bytes.origin());
  image.header_bytes = header_bytes;
  image.stored_bytes = image.payload_bytes = image.expanded_bytes = header.stored_bytes;
  if (image.compression != Compression::none) {
    if (header.packed_bytes > header.stored_bytes) {
      throw_malformed(bytes.origin(), "a compressed image is larger than its entry");
    }
    image.payload_bytes = header.packed_bytes;
    image.expanded_bytes = header.expanded_bytes;
  }
  return image;
}

// An inner header does not give its own size. Its name and options each end in a NUL.
uint64_t inner_header_bytes(Bytes bytes, const EntryHeader& header) {
  uint64_t end = sizeof(EntryHeader);
  if (header.name_at != 0) end = std::max(end, uint64_t{header.name_at} + header.name_bytes + 1);
  if (const uint64_t at = header.options_at; at != 0)
    end = std::max({end, at + 8, uint64_t{bytes.u32(at)} + bytes.u32(at + 4) + 1});
  return align_up(end, 8);
}

// Empty unless the images fill the payload in order, which also bounds the cost of reaching one.
std::vector<Image> read_concatenated(Bytes header, const Image& entry) try {
  if (entry.obfuscated || entry.compression == Compression::unknown ||
      entry.expanded_bytes > kMaxImageBytes)
    return {};
  const uint64_t table_at = header.u32(offsetof(EntryHeader, options_at));
  const uint32_t count = header.u32(table_at);
  if (table_at < sizeof(EntryHeader) || count == 0 || count > kMaxConcatenatedImages) return {};
  Bytes rest = header.slice(table_at, header.u32(table_at + 4), "a table").from(8, "a table");
  std::vector<Image> images;
  uint64_t end = 0;
  while (images.size() < count) {
    const auto inner = rest.read<EntryHeader>(0);
    const uint64_t at = inner.header_bytes;
    Image& image = images.emplace_back(image_of(inner, rest.origin()));
    if (image.compression != Compression::none || at < end || at > align_up(end, 8) ||
        at > entry.expanded_bytes || inner.stored_bytes > entry.expanded_bytes - at)
      return {};
    end = at + inner.stored_bytes;
    image.compression = entry.compression;
    image.header_bytes = inner_header_bytes(rest, inner);
    image.payload_bytes = entry.payload_bytes;
    image.expanded_bytes = inner.stored_bytes;
    image.concatenated = {entry.offset, entry.header_bytes, entry.stored_bytes,
                          entry.expanded_bytes, at};
    rest = rest.from(image.header_bytes, "a table");
  }
  if (!rest.empty() || end == 0 || align_up(end, 8) < entry.expanded_bytes) return {};
  // The shares add up to the entry: the first takes what is left over.
  uint64_t left = entry.total_bytes();
  for (Image& image : images) {
    image.stored_bytes = std::min(entry.stored_bytes, kMaxImageBytes) * image.expanded_bytes / end;
    left -= image.total_bytes();
  }
  images.front().stored_bytes += left;
  return images;
} catch (const MalformedInput&) {
  return {};
}

}  // namespace

Container read_container(Bytes bytes) {
  const Bytes header = bytes.slice(0, kContainerHeaderBytes, "a fat binary header");
  if (!header.starts_with(kContainerStart)) {
    throw_malformed(bytes.origin(), header.starts_with(kContainerMagic)
                                        ? "a fat binary has a header version that is not known"
                                        : "a fat binary should start here");
  }
  const Bytes entries = bytes.slice(kContainerHeaderBytes, header.u64(8), "a fat binary");
  Container container{kContainerHeaderBytes + entries.size(), {}};
  for (uint64_t at = 0; at < entries.size();) {
    if (container.images.size() >= kMaxImagesPerFile) {
      throw LimitReached(format("over the limit of {} images in a file", kMaxImagesPerFile));
    }
    Image entry = read_entry(entries.from(at, "a fat binary entry"));
    std::vector<Image> inner;
    if (entry.kind_code == EntryHeader::kConcatenated)
      inner = read_concatenated(entries.slice(at, entry.header_bytes, "an entry"), entry);
    at += entry.total_bytes();
    if (inner.empty()) container.images.push_back(std::move(entry));
    std::ranges::move(inner, std::back_inserter(container.images));
  }
  return container;
}

std::string_view entry_options(Bytes file, const Image& image) {
  if (image.header_bytes == 0 || image.kind != ImageKind::ptx) return {};
  const Bytes header = file.slice(image.offset, image.header_bytes, "a fat binary entry");
  const uint32_t at = header.u32(offsetof(EntryHeader, options_at));
  if (at == 0) return {};
  const std::string_view text =
      header.slice(header.u32(at), header.u32(uint64_t{at} + 4), "an entry's options").text();
  return text.substr(0, text.find('\0'));
}

}  // namespace cuvet::fatbin
