#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuvet::inline model {

// Where something lies: a path on disk, then its name in each archive that holds it.
struct Location {
  std::vector<std::string> names;

  auto operator<=>(const Location&) const = default;
  static Location of(std::string path) { return {{std::move(path)}}; }

  Location inside(std::string member) const;
  // The file that holds it, or itself.
  const std::string& on_disk() const { return names.front(); }
  // Its own name, without folders.
  std::string_view leaf() const;
  // "demo.whl!demo/_ops.so". Only for showing: a name may hold a `!` of its own.
  std::string str() const;
};

}  // namespace cuvet::inline model
