#include "resolve/opened_libraries.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/python/release.hpp"
#include "model/library_name.hpp"
#include "rules/packages.hpp"
#include "rules/tables.hpp"

namespace cuvet::resolve {
namespace {

std::optional<int> cuda_major_of(const Package& package) {
  for (const Part* file : package.files) {
    for (const fatbin::Module& module : file->facts->modules) {
      for (const fatbin::Image& image : module.images) {
        if (image.toolkit) return image.toolkit->major;
      }
    }
  }
  return std::nullopt;
}

// TensorFlow and JAX put the names together at run time, so only data/packages.csv has them.
std::vector<std::string_view> listed_words(const Part& part) {
  const auto row =
      part.owner == nullptr ? std::nullopt : rules::trait_of(*part.owner, rules::Trait::opens);
  const auto words = split(row.value_or(""), ' ');
  if (!row || !part.facts->name.starts_with(words[0])) return {};
  return {words.begin() + 1, words.end()};
}

std::vector<std::string> listed_names(const Part& part) {
  const std::vector<std::string_view> words = listed_words(part);
  const auto major = words.empty() ? std::nullopt : cuda_major_of(*part.owner);
  if (!major) return {};
  std::vector<std::string> names;
  for (const std::string_view word : words) {
    const std::string_view library = word.substr(0, word.find('|'));
    std::string name = rules::soname_for(library, *major);
    // cuDNN's number does not follow CUDA's, but the package's requirements give it.
    for (const Need& need : part.owner->needs) {
      const auto& least = need.requirement.specifier.lower_bound();
      if (name.empty() && least && need.requirement.name.starts_with(format("nvidia-{}-", library)))
        name = format("lib{}.so.{}", library, least->number(0));
    }
    if (!name.empty()) names.push_back(std::move(name));
  }
  return names;
}

// A file that has kernels and names just one release of cuBLAS or cuDNN cannot do without it, as
// with CTranslate2. One that names several tries each, and JAX's and PaddlePaddle's have no number.
bool is_surely_opened(const FileFacts& file, const std::string& name) {
  const rules::CudaLibrary* library = rules::find_cuda_library(name);
  const auto is_another_release = [&](const std::string& other) {
    return other != name && rules::find_cuda_library(other) == library &&
           !split_library_name(other).number.empty();
  };
  return library != nullptr && library->use == rules::LibraryUse::basic && !file.modules.empty() &&
         !split_library_name(name).number.empty() &&
         std::ranges::none_of(file.named_libraries, is_another_release) &&
         std::ranges::none_of(file.linkage.needed, is_another_release);
}

}  // namespace

std::optional<Dependency> stand_in_for(const Part& part, const Dependency& missing) {
  for (const std::string_view word : listed_words(part)) {
    const auto sides = split(word, '|');
    if (sides.size() != 2 || missing.optional || split_library_name(missing.name).stem != sides[0])
      continue;
    const auto major = static_cast<int>(parse_unsigned(sides[1]).value_or(0));
    return Dependency{rules::soname_for(sides[0], major), true, true};
  }
  return std::nullopt;
}

std::vector<Dependency> wanted_libraries(const Part& part) {
  const FileFacts& file = *part.facts;
  std::vector<Dependency> wanted;
  wanted.reserve(file.linkage.needed.size());
  for (const std::string& name : file.linkage.needed) wanted.push_back({name});
  const auto opens = [&](const std::string& name, bool needed) {
    const auto same = std::ranges::find(wanted, name, &Dependency::name);
    if (same == wanted.end()) {
      wanted.push_back({name, true, !needed});
    } else if (needed) {
      same->optional = false;
    }
  };
  if (!file.is_windows() && file.runtime && file.runtime->link != RuntimeUse::Link::needed)
    opens("libcuda.so.1", false);
  // A front library that has kernels is the whole library.
  for (const rules::LibraryPart& each : rules::parts_of(file.library_name()))
    opens(each.name, each.needed && !std::ranges::any_of(file.modules, &fatbin::Module::counts));
  for (const std::string& name : listed_names(part)) opens(name, true);
  for (const std::string& name : file.named_libraries) {
    if (is_surely_opened(file, name)) opens(name, true);
  }
  return wanted;
}

}  // namespace cuvet::resolve
