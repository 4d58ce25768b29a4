#include "base/bytes.hpp"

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
  if (drop_ != nullptr && size() >= kMiB) drop_(data_);
}

}  // namespace cuvet::inline base
