#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/bytes.hpp"

namespace cuvet::platform {

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close();

 private:
  int fd_;
};

// Opens a regular file. Throws IoError for anything else, and never blocks on a pipe.
Descriptor open_regular(const std::string& path);
// In TMPDIR; it is gone when it is closed.
Descriptor nameless_temporary_file();
uint64_t size_of(const Descriptor& file);
void write_all(int fd, std::string_view data, std::string_view path);

// A whole file, mapped read-only.
class MappedFile {
 public:
  MappedFile() = default;
  explicit MappedFile(const std::string& path) : MappedFile(open_regular(path), path) {}
  MappedFile(const Descriptor& file, std::string_view path);

  Bytes bytes() const { return Bytes::of_mapping({data_.get(), data_.get_deleter().size}); }

 private:
  struct Unmap {
    size_t size;
    void operator()(char* data) const noexcept;
  };
  std::unique_ptr<char, Unmap> data_{nullptr, Unmap{0}};
};

// Reads a file or pipe to its end. Throws IoError, or LimitReached past `max_bytes`.
std::string read_all(int fd, std::string_view path, uint64_t max_bytes);
// A small regular file, such as one under /proc or /etc; nothing if it cannot be read.
std::optional<std::string> read_small_file(const std::string& path);

// A new folder in `parent`, or in TMPDIR. It is removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& parent = "");
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// Written under a temporary name beside `path`, and renamed into place by commit().
class NewFile {
 public:
  explicit NewFile(std::string path, unsigned mode = 0666);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  void write(std::string_view data);
  void commit();

 private:
  std::string path_;
  std::string temporary_;
  Descriptor file_;
};

}  // namespace cuvet::platform
