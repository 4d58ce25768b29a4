#include <malloc.h>
#include <sys/mman.h>
#include <array>

#include "platform/memory.hpp"

namespace cuvet::platform {

LargeBuffer::LargeBuffer(size_t size) {
  void* data = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) return;
  ::madvise(data, size, MADV_HUGEPAGE);
  data_ = {static_cast<char*>(data), Release{size}};
}

void LargeBuffer::Release::operator()(char* data) const noexcept { ::munmap(data, size); }

void prepare_heap() {
  constexpr int kBytes = 30 << 20;
  constexpr size_t kPageBytes = 64 << 10;  // a multiple of any CPU's
  ::mallopt(M_MMAP_THRESHOLD, kBytes + (1 << 20));
  ::mallopt(M_TRIM_THRESHOLD, 2 * kBytes);
  const auto block = std::make_unique_for_overwrite<std::array<char, kBytes>>();
  void* start = block.get();
  size_t room = kBytes;
  if (std::align(kPageBytes, kBytes - kPageBytes, start, room) != nullptr)
    ::madvise(start, kBytes - kPageBytes, MADV_HUGEPAGE);
}

}  // namespace cuvet::platform
