#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/environment.hpp"

namespace cuvet::inline model {

// "./a//b/../c" gives "a/c". The result never leads above the root.
std::string normal_path(std::string_view path);
std::string_view folder_of(std::string_view path);

// `path` with every symbolic link followed; nothing if they loop. `link_at` gives the target of the
// link at a path, or null.
std::optional<std::string> follow_links(
    std::string_view path, const std::function<const std::string*(const std::string&)>& link_at);

// What the loader would see of an archive or container image: binaries, links and a few texts.
struct Tree {
  struct Node {
    std::string link;
    std::string text;
    std::optional<size_t> file;  // in the inventory
  };

  std::string path;  // as shown
  bool is_image = false;
  Environment environment;  // an image's own
  std::map<std::string, Node, std::less<>> nodes;

  // The node that `location` leads to, through links.
  const std::pair<const std::string, Node>* find(std::string_view location) const;
  std::optional<std::string> real_path(std::string_view location) const;
};

}  // namespace cuvet::inline model
