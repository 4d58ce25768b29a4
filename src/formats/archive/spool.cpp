#include "formats/archive/spool.hpp"

#include <atomic>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace cuvet::archive {
namespace {

constexpr uint64_t kSpoolMemoryBytes = 640 * kMiB;
std::atomic<uint64_t> spooled_in_memory{0};

bool all_zero(std::string_view data) {
  return !data.empty() && data[0] == 0 && data.substr(1) == data.substr(0, data.size() - 1);
}

}  // namespace

Spool::Spool(std::optional<uint64_t> size) {
  if (size > 0U && *size <= kSpoolMemoryBytes) {
    if ((spooled_in_memory += *size) <= kSpoolMemoryBytes) memory_ = platform::LargeBuffer(*size);
    if (memory() != nullptr) return;
    spooled_in_memory -= *size;
  }
  file_ = platform::nameless_temporary_file();
}

Spool::~Spool() {
  const size_t size = memory_.size();
  memory_ = {};  // before another spool may take its share
  spooled_in_memory -= size;
}

void Spool::append(std::string_view data) {
  if (memory() != nullptr) {
    if (data.size() > memory_.size() - written_)
      throw MalformedInput("a member is larger than it says");
    std::memcpy(memory() + written_, data.data(), data.size());
  } else if (written_ + data.size() > kMaxMemberBytes) {
    throw LimitReached(format("a member expands past the limit of {} GiB", kMaxMemberBytes / kGiB));
  } else if (all_zero(data)) {
    platform::skip_bytes(file_, data.size(), "a temporary file");
  } else {
    platform::write_all(file_, data, "a temporary file (TMPDIR sets the folder)");
  }
  written_ += data.size();
}

Bytes Spool::finish() {
  if (memory() != nullptr) return Bytes({memory(), memory_.size()});
  platform::set_size(file_, written_, "a temporary file");
  mapped_ = platform::MappedFile(file_, "a temporary file");
  return mapped_.bytes();
}

}  // namespace cuvet::archive
