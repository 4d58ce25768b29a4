#include "formats/conda/yaml.hpp"

#define YAML_DECLARE_STATIC
#include <yaml.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "base/error.hpp"

namespace cuvet::conda {
namespace {

constexpr size_t kDeepestNesting = 32;

class YamlReader {
 public:
  explicit YamlReader(std::string_view text) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(
        &parser_, reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data()),
        text.size());
  }
  YamlReader(const YamlReader&) = delete;
  ~YamlReader() { yaml_parser_delete(&parser_); }

  // Returns nothing at the end of a list, a map or the text.
  std::optional<YamlNode> next(size_t depth) {
    for (;;) {
      yaml_event_t event{};
      if (yaml_parser_parse(&parser_, &event) == 0)
        refuse(parser_.problem_mark.line + 1, parser_.problem);
      const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> owner(&event, yaml_event_delete);
      YamlNode node{.line = event.start_mark.line + 1};
      switch (event.type) {
        case YAML_SCALAR_EVENT:
          node.text.assign(reinterpret_cast<const char*>(event.data.scalar.value),
                           event.data.scalar.length);
          return node;
        case YAML_SEQUENCE_START_EVENT:
        case YAML_MAPPING_START_EVENT:
          if (depth == kDeepestNesting) refuse(node.line, "it is nested too deeply");
          fill(node, event.type == YAML_MAPPING_START_EVENT, depth + 1);
          return node;
        case YAML_ALIAS_EVENT:
          refuse(node.line, "it has an alias; write the value out");
        case YAML_STREAM_START_EVENT:
        case YAML_DOCUMENT_START_EVENT:
        case YAML_DOCUMENT_END_EVENT:
          continue;
        default:
          return std::nullopt;
      }
    }
  }

  [[noreturn]] static void refuse(size_t line, const char* cause) {
    throw MalformedInput(format("line {}: {}", line, cause == nullptr ? "it is no YAML" : cause));
  }

 private:
  void fill(YamlNode& node, bool is_map, size_t depth) {
    node.kind = is_map ? YamlNode::Kind::map : YamlNode::Kind::list;
    std::set<std::string> keys;
    while (auto item = next(depth)) {
      if (is_map) {
        const YamlNode key = std::exchange(*item, next(depth).value_or(YamlNode()));
        if (!keys.insert(key.text).second) refuse(key.line, "this key is given twice");
        item->key = key.text;
        item->line = key.line;
      }
      node.items.push_back(std::move(*item));
    }
  }

  yaml_parser_t parser_{};
};

}  // namespace

const YamlNode& YamlNode::operator[](std::string_view name) const {
  static const YamlNode none;
  const auto found = std::ranges::find(items, name, &YamlNode::key);
  return found == items.end() ? none : *found;
}

YamlNode read_yaml(std::string_view text) {
  YamlReader reader(text);
  YamlNode document = reader.next(0).value_or(YamlNode());
  if (const auto more = reader.next(0); more && !(more->text.empty() && more->items.empty()))
    YamlReader::refuse(more->line, "a second document starts here");
  return document;
}

}  // namespace cuvet::conda
