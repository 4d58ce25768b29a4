#pragma once

#include "model/facts.hpp"
#include "model/location.hpp"
#include "model/text_facts.hpp"

namespace cuvet::source {

// Enough of a file's start to tell what it is.
constexpr uint64_t kStartBytes = 4096;

// Takes the named bytes that a scan finds. It is called on any thread.
class Reader {
 public:
  virtual ~Reader() = default;

  // Code is read as it is, even where it starts as an archive does.
  virtual bool is_code(Bytes start) const = 0;
  virtual bool wants_file(std::string_view name, Bytes start) const = 0;
  virtual bool wants_text(std::string_view path) const = 0;

  // Called for each file and archive as it is begun.
  virtual void begin(const Location& location) const = 0;
  // Null for a file of no interest. One that the user `named` always is of interest.
  virtual SharedFacts read_file(const Location& location, Bytes bytes, bool named) const = 0;
  virtual TextFacts read_text(std::string_view path, std::string_view text) const = 0;
};

}  // namespace cuvet::source
