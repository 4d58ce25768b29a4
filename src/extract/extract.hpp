#pragma once

#include <functional>

#include "extract/binary.hpp"
#include "source/scan.hpp"

namespace cuvet::extract {

// The functions are called on any thread.
struct ExtractOptions {
  Depth depth = Depth::verdicts;
  // With the name of each file as it is begun.
  std::function<void(const std::string&)> on_progress{};
  // For commands that need a sound binary's bytes, which do not last. Damage that it throws becomes
  // the file's problem.
  std::function<void(const Location&, const FileFacts&, Bytes)> on_binary{};
};

// Turns the named bytes of a scan into facts.
class Extractor : public source::Reader {
 public:
  explicit Extractor(ExtractOptions options = {}) : options_(std::move(options)) {}

  bool is_code(Bytes start) const override { return is_binary(start); }
  bool wants_file(std::string_view name, Bytes start) const override;
  bool wants_text(std::string_view path) const override;
  void begin(const Location& location) const override;
  SharedFacts read_file(const Location& location, Bytes bytes, bool named) const override;
  TextFacts read_text(std::string_view path, std::string_view text) const override;

 private:
  ExtractOptions options_;
};

}  // namespace cuvet::extract
