#include "base/bytes.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace cuvet::inline base {

void Bytes::fail(uint64_t offset, uint64_t length, std::string_view what) const {
  throw_malformed(origin_ + offset, format("cut short: {} needs {} bytes and {} remain", what,
                                           length, offset < size() ? size() - offset : 0));
}

std::string_view Bytes::string_at(uint64_t offset, std::string_view what) const {
  const std::string_view rest = from(offset, what).text().substr(0, kMaxNameBytes);
  const size_t end = rest.find('\0');
  if (end == std::string_view::npos)
    throw_malformed(origin_ + offset, format("{} has no end", what));
  return rest.substr(0, end);
}

void Bytes::drop_pages() const {
  if (!mapped_ || size() < kMiB) return;
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  const auto address = reinterpret_cast<uintptr_t>(data());
  const uint64_t skip = align_up(address, page) - address;
  madvise(const_cast<char*>(data()) + skip, (size() - skip) / page * page, MADV_DONTNEED);
}

}  // namespace cuvet::inline base
