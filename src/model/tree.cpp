#include "model/tree.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cuvet::inline model {

std::optional<std::string> follow_links(
    std::string_view path, const std::function<const std::string*(const std::string&)>& link_at) {
  std::vector<std::string_view> pending = split_any(path, "/");
  std::ranges::reverse(pending);
  std::string done;
  for (int links = 0; !pending.empty();) {
    const std::string_view part = pending.back();
    pending.pop_back();
    if (part == "..") done.resize(folder_of(done).size());
    if (part == "." || part == "..") continue;
    const size_t parent = done.size();
    if (parent > 0) done += '/';
    done += part;
    const std::string* link = link_at(done);
    if (link == nullptr) continue;
    if (++links > 40) return std::nullopt;
    done.resize(link->starts_with('/') ? 0 : parent);
    const auto parts = split_any(*link, "/");
    pending.insert(pending.end(), parts.rbegin(), parts.rend());
  }
  return done;
}

std::string normal_path(std::string_view path) {
  return follow_links(path, [](const std::string&) { return nullptr; }).value_or("");
}

std::string_view folder_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::optional<std::string> Tree::real_path(std::string_view path) const {
  return follow_links(path, [&](const std::string& at) {
    const auto found = nodes.find(at);
    return found == nodes.end() || found->second.link.empty() ? nullptr : &found->second.link;
  });
}

const std::pair<const std::string, Tree::Node>* Tree::find(std::string_view path) const {
  const auto real = real_path(path);
  const auto found = real ? nodes.find(*real) : nodes.end();
  return found == nodes.end() ? nullptr : &*found;
}

bool Tree::covers(std::string_view real) const {
  return kind != Kind::disk || std::ranges::any_of(known_folders, [&](const std::string& folder) {
           return folder.empty() || (real.starts_with(folder) &&
                                     (real.size() == folder.size() || real[folder.size()] == '/'));
         });
}

}  // namespace cuvet::inline model
