#include "app/lost_packages.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "rules/packages.hpp"

namespace cuvet::app {
namespace {

bool is_compiled_module(const std::string& path) {
  return path.ends_with(".pyd") ||
         (path.ends_with(".so") && (contains(path, ".cpython-") || contains(path, ".abi3.")));
}

std::vector<std::string> pins_of_lost_packages(const Tree& tree) {
  constexpr std::string_view kRecord = ".dist-info/RECORD";
  std::vector<std::string> lost;
  for (const auto& [path, node] : tree.nodes) {
    const auto* list = std::get_if<FileList>(&node.text);
    if (list == nullptr || !path.ends_with(kRecord)) continue;
    const std::string stem = path.substr(0, path.size() - kRecord.size());
    const auto words = split(base_name(stem), '-');
    const std::string name = python::normal_name(words[0]);
    if (words.size() != 2 ||
        !(rules::looks_like_gpu_package(name) || rules::trait_of(name, rules::Trait::provides)))
      continue;
    const auto may_be_there = [&](const std::string& listed) {
      if (!is_compiled_module(listed)) return false;
      const std::string place = normal_path(format("{}/{}", folder_of(stem), listed));
      const auto real = tree.real_path(place);
      return !real || !tree.covers(*real) || tree.find(place) != nullptr;
    };
    if (std::ranges::any_of(list->paths, is_compiled_module) &&
        std::ranges::none_of(list->paths, may_be_there))
      lost.push_back(format("{}=={}", name, words[1]));
  }
  return lost;
}

}  // namespace

void add_lost_packages(Inventory& inventory) {
  if (inventory.trees.empty()) return;
  const Problem problem{reason::kMissingLibrary,
                        "it is listed as installed, but its files are gone"};
  for (const std::string& pin : pins_of_lost_packages(inventory.trees[kDisk])) {
    inventory.files.push_back(
        {freeze({.name = pin, .format = FileFormat::archive, .problem = problem}),
         {.location = Location::of(pin), .rewritable = false}});
  }
}

}  // namespace cuvet::app
