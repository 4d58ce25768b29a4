// What cuvet and its worker say to each other. The worker is a small program that talks to the
// driver, so that a driver that hangs or crashes takes nothing else along. It is built with the
// library and embedded in it, so both sides are always of one version.
//
//   cuvet                               worker
//   Task, then the driver to open  ->
//                                  <-   describe: a Fact at a time, up to Fact::end
//   load: the GPU to start on      ->
//                                  <-   a LoadReply, once it has a context there
//   a LoadJob                      ->
//                                  <-   a LoadReply; and so on until the pipe closes
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/format.hpp"

namespace cuvet::worker {

// The first character of the first message. The rest is the name or path of the driver's library.
enum class Task : char {
  describe = 'd',
  describe_with_jit = 'j',  // also looks for the driver's compiler libraries
  load = 'l',
  load_without_log = 'q',
};

// The first character of a message. Its value follows.
enum class Fact : char {
  no_library = 'n',        // the loader's words
  unusable_library = 'x',  // the same
  library = 'l',           // its path
  cuda = 'c',              // 13000
  jit_library = 'j',       // its name
  init = 'i',              // the error, or 0
  gpu = 'g',               // its name; the next three are of this GPU
  memory = 'm',
  uuid = 'u',
  attribute = 'a',  // its number, then its value
  end = 'e',
};

constexpr const char* kPtxJitLibrary = "libnvidia-ptxjitcompiler.so.1";
constexpr const char* kNvvmLibrary = "libnvidia-nvvm.so.4";

// Takes a number, and the space after it, off the front of a message.
template <typename Number>
Number take_number(std::string_view& text) {
  Number number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  if (text.starts_with(' ')) text.remove_prefix(1);
  return number;
}

struct LoadJob {
  uint64_t offset = 0;  // of the module, in the file that the workers share
  int ordinal = 0;      // of the GPU

  std::string message() const { return format("{} {}", offset, ordinal); }
  static LoadJob parse(std::string_view text) {
    return {.offset = take_number<uint64_t>(text), .ordinal = take_number<int>(text)};
  }
};

struct LoadReply {
  int error = 0;
  uint64_t free_gpu_bytes = 0;  // in the first reply
  std::string log;

  std::string message() const { return format("{} {} {}", error, free_gpu_bytes, log); }
  static LoadReply parse(std::string_view text) {
    return {.error = take_number<int>(text),
            .free_gpu_bytes = take_number<uint64_t>(text),
            .log = std::string(text)};
  }
};

}  // namespace cuvet::worker
