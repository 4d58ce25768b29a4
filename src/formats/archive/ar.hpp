// Static libraries (GNU, BSD and Windows) and Debian packages. libarchive has no thin archives,
// and would copy each member.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace cuvet::archive {

constexpr std::string_view kArMagic = "!<arch>\n";
constexpr std::string_view kThinArMagic = "!<thin>\n";
constexpr uint64_t kArHeaderBytes = 60;

struct ArMember {
  enum class Kind { file, thin, index, long_names };
  Kind kind = Kind::file;
  std::string name;  // of a thin member, its path from the archive's folder
  Bytes header;
  Bytes bytes;
};

inline bool is_ar(Bytes start) {
  return start.starts_with(kArMagic) || start.starts_with(kThinArMagic);
}
std::vector<ArMember> read_ar(Bytes bytes);
// A GNU archive with some members' bytes replaced, and its index brought up to date.
std::string write_ar(const std::vector<ArMember>& members,
                     const std::vector<std::optional<std::string>>& replacements);

}  // namespace cuvet::archive
