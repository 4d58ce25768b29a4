#include "catalog/make.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "catalog/sample.hpp"
#include "formats/python/interpreter.hpp"
#include "platform/file.hpp"
#include "platform/parallel.hpp"
#include "rules/packages.hpp"
#include "store/saved_facts.hpp"

namespace cuvet::catalog {
namespace {

uint32_t python_minor(const std::string& text) {
  const auto version = Version::parse(text);
  if (!version || version->major != 3 || version->minor > 31)
    throw MalformedInput(format("'{}' is no version of Python 3", shortened(text, 20)));
  return version->minor;
}

struct ReadWheel {
  python::WheelName name;
  store::StoredWheel stored;
  std::string frame;
};

ReadWheel read_wheel(const std::string& path) try {
  const platform::MappedFile saved(path);
  if (!store::is_saved_facts(saved.bytes())) throw MalformedInput("these are no saved facts");
  const Inventory wheel = store::read_saved_facts(saved.bytes());
  return {name_of_wheel(wheel), describe_wheel(wheel), store::write_wheel_facts(sampled(wheel))};
} catch (const MalformedInput& error) {
  throw MalformedInput(format("{}: {}", path, error.what()));
}

std::vector<ReadWheel> wheels_of_catalog(const std::string& path) {
  const platform::MappedFile file(path);
  const store::CatalogFile catalog = store::read_catalog(file.bytes());
  if (catalog.header.rules != kRulesRevision)
    throw MalformedInput(format("{} was cut down for other rules, so it cannot be reused", path));
  std::vector<ReadWheel> wheels;
  for (const auto& [name, package] : catalog.packages) {
    for (const store::StoredWheel& wheel : package().wheels)
      wheels.push_back(
          {name_of_wheel(store::read_wheel_facts(wheel.frame)), wheel, std::string(wheel.frame)});
  }
  return wheels;
}

// The first manifests gave a release's Pythons in place of its wheels' tags.
store::ListedRelease listed_release(const std::string& version, const nlohmann::json& entry) {
  if (!entry.is_array()) return {version, entry.at("python"), entry.at("tags")};
  store::ListedRelease release{version};
  for (const nlohmann::json& python : entry)
    release.tags.push_back(format("cp3{}-none-linux_x86_64", python_minor(python)));
  return release;
}

std::string catalog_of(const nlohmann::json& manifest) {
  store::CatalogHeader header{.date = manifest.at("date"),
                              .python = python_minor(manifest.at("python")),
                              .rules = kRulesRevision};
  if (!manifest.at("index").is_null()) header.index = manifest.at("index").get<std::string>();
  const auto paths = manifest.at("facts").get<std::vector<std::string>>();
  std::vector<ReadWheel> wheels(paths.size());
  platform::parallel_for(paths.size(), [&](size_t i) { wheels[i] = read_wheel(paths[i]); });
  if (const nlohmann::json reused = manifest.value("reuse", nlohmann::json()); !reused.is_null())
    std::ranges::move(wheels_of_catalog(reused), std::back_inserter(wheels));
  std::map<std::string, store::StoredPackage> packages;
  for (const auto& package : manifest.at("listed").items()) {
    for (const auto& release : package.value().items())
      packages[package.key()].listed.push_back(listed_release(release.key(), release.value()));
  }
  const nlohmann::json hashes = manifest.value("hashes", nlohmann::json::object());
  for (ReadWheel& wheel : wheels) {
    store::StoredPackage& package = packages[wheel.name.name];
    wheel.stored.tags = wheel.name.tags;
    wheel.stored.sha256 = hashes.value(wheel.name.file_name(), wheel.stored.sha256);
    wheel.stored.frame = wheel.frame;
    if (std::ranges::count(package.listed, wheel.name.version, &store::ListedRelease::version) == 0)
      package.listed.push_back({wheel.name.version, "", {wheel.name.tags}});
    const std::vector<std::string>& tags =
        std::ranges::find(package.listed, wheel.name.version, &store::ListedRelease::version)->tags;
    // Where the manifest has no true tags, the wheel takes those that were made up for it.
    if (!tags.empty() && std::ranges::count(tags, wheel.name.tags) == 0)
      wheel.stored.tags = tags[0];
    if (!python::is_outranked(wheel.stored.tags, tags)) package.wheels.push_back(wheel.stored);
  }
  return store::write_catalog(header, std::move(packages));
}

const Tree& tree_of_wheel(const Inventory& wheel) {
  const auto tree = std::ranges::find_if(wheel.trees, [](const Tree& each) {
    return each.location.names.size() == 1 && python::WheelName::parse(each.location.leaf());
  });
  if (tree == wheel.trees.end()) throw MalformedInput("these are not the facts of a wheel");
  return *tree;
}

}  // namespace

python::WheelName name_of_wheel(const Inventory& wheel) {
  return python::WheelName::parse(tree_of_wheel(wheel).location.leaf()).value();
}

store::StoredWheel describe_wheel(const Inventory& wheel) {
  const python::WheelName name = name_of_wheel(wheel);
  store::StoredWheel stored{name.version, name.tags};
  for (const auto& [path, node] : tree_of_wheel(wheel).nodes) {
    const auto* metadata = std::get_if<Metadata>(&node.text);
    if (metadata != nullptr && !contains(folder_of(path), "/"))
      stored.requirements = metadata->requirements;
  }
  for (const PlacedFile& file : wheel.files) {
    stored.has_cuda |= uses_cuda(*file.facts);
    for (const std::string& library : file.facts->linkage.needed) {
      const std::string_view provider = rules::provider_of(library);
      if (!provider.empty() && provider != name.name) stored.framework = provider;
    }
  }
  return stored;
}

std::string make_catalog(const std::string& manifest_path) {
  try {
    return catalog_of(nlohmann::json::parse(platform::read_input(manifest_path, 64 * kMiB)));
  } catch (const nlohmann::json::exception& error) {
    throw MalformedInput(format("{} is no manifest of a catalog: {}", manifest_path, error.what()));
  }
}

}  // namespace cuvet::catalog
