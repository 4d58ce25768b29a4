// A YAML document as a tree of text, read by libyaml.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuvet::conda {

struct YamlNode {
  enum class Kind { scalar, list, map };
  Kind kind = Kind::scalar;
  std::string text{};             // of a scalar
  std::string key{};              // under which a map holds it
  std::vector<YamlNode> items{};  // of a list or a map
  size_t line = 0;

  // Returns an empty scalar if there is no such key.
  const YamlNode& operator[](std::string_view name) const;
};

// Reads the one document of the text. Throws MalformedInput, which names the line.
YamlNode read_yaml(std::string_view text);

}  // namespace cuvet::conda
