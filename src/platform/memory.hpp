#pragma once

#include <cstddef>
#include <memory>

namespace cuvet::platform {

// Zeroed pages straight from the system, for one large buffer. They go back to it at once.
class LargeBuffer {
 public:
  LargeBuffer() = default;
  // data() is null if the system refuses.
  explicit LargeBuffer(size_t size);

  char* data() const { return data_.get(); }
  size_t size() const { return data_.get_deleter().size; }

 private:
  struct Release {
    size_t size;
    void operator()(char* data) const noexcept;
  };
  std::unique_ptr<char, Release> data_{nullptr, Release{0}};
};

// Has the heap's next 30 MiB come in large pages, which saves thousands of page faults where many
// small objects are about to be made. It changes the allocator's settings, so it is for programs.
void prepare_heap();

}  // namespace cuvet::platform
