#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/environment.hpp"
#include "model/cpu.hpp"
#include "model/location.hpp"
#include "model/text_facts.hpp"

namespace cuvet::inline model {

// "./a//b/../c" gives "a/c". The result never leads above the root.
std::string normal_path(std::string_view path);
std::string_view folder_of(std::string_view path);

// `path` with every symbolic link followed; nothing if they loop. `link_at` gives the target of the
// link at a path, or null.
std::optional<std::string> follow_links(
    std::string_view path, const std::function<const std::string*(const std::string&)>& link_at);

// What the loader would see of the disk, an archive or a container image: binaries, links and a few
// texts. Nodes go by their real paths, with no slash in front.
struct Tree {
  enum class Kind { disk, archive, zip, static_library, image };
  struct Node {
    std::string link;
    TextFacts text;
    std::optional<size_t> file;  // in the inventory
  };

  Kind kind = Kind::disk;
  Location location{};
  Environment environment{};  // an image's own
  std::map<std::string, Node, std::less<>> nodes{};
  // Of the disk, only these folders were read whole. Elsewhere a missing node proves nothing.
  std::vector<std::string> known_folders{};
  Cpu cpu{};  // that an image says it is for

  bool is_image() const { return kind == Kind::image; }
  // The node that `path` leads to, through links.
  const std::pair<const std::string, Node>* find(std::string_view path) const;
  std::optional<std::string> real_path(std::string_view path) const;
  // Whether a path with no node is sure to hold nothing of interest.
  bool covers(std::string_view real) const;
};

}  // namespace cuvet::inline model
