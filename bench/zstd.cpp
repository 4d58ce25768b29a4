// Decompresses zstd frames and does nothing else, on as many threads as cuvet uses.
// Usage: bench_zstd FILE LIST. A line of LIST is a module's offset, and which of its frames is
// meant.
#include <zstd.h>

#include <fstream>
#include <iostream>
#include <vector>

#include "base/error.hpp"
#include "formats/fatbin/payload.hpp"
#include "platform/file.hpp"
#include "platform/parallel.hpp"

namespace {

// Counts from 0.
std::string_view nth_frame(std::string_view rest, size_t n) {
  for (;; --n) {
    rest = rest.substr(rest.find(cuvet::fatbin::kZstdMagic));
    const size_t packed = ZSTD_findFrameCompressedSize(rest.data(), rest.size());
    if (ZSTD_isError(packed) != 0) throw cuvet::Error("a frame is damaged");
    if (n == 0) return rest.substr(0, packed);
    rest.remove_prefix(packed);
  }
}

void decompress(std::string_view frame) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  thread_local std::string out;
  const size_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (out.size() < size) out.resize(size);
  if (ZSTD_decompressDCtx(context.get(), out.data(), size, frame.data(), frame.size()) != size)
    throw cuvet::Error("a frame is damaged");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw cuvet::Error("usage: bench_zstd FILE LIST");
  const cuvet::platform::MappedFile file(argv[1]);
  const std::string_view text = file.bytes().text();
  std::ifstream list(argv[2]);
  std::vector<std::string_view> frames;
  for (size_t offset = 0, n = 0; list >> offset >> n;)
    frames.push_back(nth_frame(text.substr(offset), n));
  cuvet::platform::parallel_for(frames.size(), [&](size_t i) { decompress(frames[i]); });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
