#include "extract/texts.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "formats/archive/record.hpp"

namespace cuvet::extract {
namespace {

// The headers of an e-mail message, which end at the first empty line.
Metadata read_metadata(std::string_view text) {
  Metadata metadata;
  for (size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find('\n'), text.size());
    const std::string_view line = text.substr(0, end);
    if (line.empty() || line == "\r") break;
    const size_t colon = line.find(':');
    const std::string key = lower(line.substr(0, colon));
    const std::string_view value = trim(line.substr(colon + 1));
    if (key == "name") metadata.name = value;
    if (key == "version") metadata.version = value;
    if (key == "requires-dist") metadata.requirements.emplace_back(value);
  }
  return metadata;
}

bool is_source_code(std::string_view path) {
  const auto endings = {".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh", ".inc", ".inl", ".cmake"};
  return std::ranges::any_of(endings, [&](const char* ending) { return path.ends_with(ending); });
}

FileList read_file_list(std::string_view text) {
  FileList list{archive::record_paths(text)};
  std::erase_if(list.paths, is_source_code);
  return list;
}

}  // namespace

bool is_wanted_text(std::string_view path) {
  return path.starts_with("etc/ld.so.conf") || path.ends_with(".dist-info/RECORD") ||
         path.ends_with(".dist-info/METADATA");
}

TextFacts read_text_facts(std::string_view path, std::string_view text) {
  if (path.ends_with("/METADATA")) return read_metadata(text);
  if (path.ends_with("/RECORD")) return read_file_list(text);
  if (path.ends_with("/__init__.py")) return PackageMark();
  return PlainText{std::string(text)};
}

}  // namespace cuvet::extract
