#include "formats/archive/spool.hpp"

#include <sys/mman.h>
#include <unistd.h>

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
    void* memory = MAP_FAILED;
    if ((spooled_in_memory += *size) <= kSpoolMemoryBytes) {
      memory = mmap(nullptr, *size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    if (memory != MAP_FAILED) {
      madvise(memory, *size, MADV_HUGEPAGE);
      memory_ = static_cast<char*>(memory);
      reserved_ = *size;
      return;
    }
    spooled_in_memory -= *size;
  }
  file_ = platform::nameless_temporary_file();
}

Spool::~Spool() {
  if (memory_ != nullptr) munmap(memory_, reserved_);
  spooled_in_memory -= reserved_;
}

void Spool::append(std::string_view data) {
  if (memory_ != nullptr) {
    if (data.size() > reserved_ - written_) throw MalformedInput("a member is larger than it says");
    std::memcpy(memory_ + written_, data.data(), data.size());
  } else if (written_ + data.size() > kMaxMemberBytes) {
    throw LimitReached(format("a member expands past the limit of {} GiB", kMaxMemberBytes / kGiB));
  } else if (all_zero(data)) {  // leaves a hole, which takes no disk
    lseek(file_.get(), static_cast<off_t>(data.size()), SEEK_CUR);
  } else {
    platform::write_all(file_.get(), data, "a temporary file (TMPDIR sets the folder)");
  }
  written_ += data.size();
}

Bytes Spool::finish() {
  if (memory_ != nullptr) return Bytes({memory_, reserved_});
  if (ftruncate(file_.get(), static_cast<off_t>(written_)) != 0)
    throw_io("write", "a temporary file");
  mapped_ = platform::MappedFile(file_, "a temporary file");
  return mapped_.bytes();
}

}  // namespace cuvet::archive
