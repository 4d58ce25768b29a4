#pragma once

#include <functional>
#include <memory>

#include "platform/file.hpp"
#include "platform/memory.hpp"

namespace cuvet::archive {

// Receives expanded data piece by piece.
using Sink = std::function<void(std::string_view)>;

// An expanded archive member. It is kept in memory while all spools together stay under a cap, and
// otherwise in a temporary file that has no name, so that nothing is ever left behind.
class Spool {
 public:
  // `size` is exact, or unknown.
  explicit Spool(std::optional<uint64_t> size);
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  // Where all of it can be written at once; null if it goes to a file.
  char* memory() const { return memory_.data(); }
  void append(std::string_view data);
  Bytes finish();
  // In place of append and finish: keeps a file that was written elsewhere.
  Bytes adopt(platform::MappedFile file) { return (mapped_ = std::move(file)).bytes(); }

 private:
  platform::LargeBuffer memory_;
  uint64_t written_ = 0;
  platform::Descriptor file_;
  platform::MappedFile mapped_;
};

}  // namespace cuvet::archive
