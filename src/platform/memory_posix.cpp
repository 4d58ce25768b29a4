#include <sys/mman.h>

#include "platform/memory.hpp"

namespace cuvet::platform {

LargeBuffer::LargeBuffer(size_t size) {
  void* data = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) return;
  ::madvise(data, size, MADV_HUGEPAGE);
  data_ = {static_cast<char*>(data), Release{size}};
}

void LargeBuffer::Release::operator()(char* data) const noexcept { ::munmap(data, size); }

}  // namespace cuvet::platform
