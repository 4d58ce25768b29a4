#include "installer/fact_cache.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/archive/digest.hpp"
#include "platform/file.hpp"
#include "platform/fs_path.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"
#include "store/saved_facts.hpp"

namespace cuvet::installer {
namespace {

// Where an index gives no hash, the file's address has to do.
std::string entry_of(const std::string& stem, const std::string& hash, const std::string& address,
                     const char* ending = "cuvet") {
  const std::string folder = cache_folder();
  if (folder.empty() || (hash.empty() && address.empty())) return "";
  const std::string key = hash.empty() ? without_secrets(address) : hash;
  return format("{}/{}.{}.{}", folder, stem, archive::sha256_in_hex(Bytes(key)).substr(0, 32),
                ending);
}

std::string entry_of(const python::Locked& wheel) {
  return wheel.form == python::Locked::Form::source
             ? entry_of("sources/" + wheel.wheel.name, wheel.sha256, wheel.address, "metadata-2")
             : entry_of("wheels/" + wheel.wheel.file_name(), wheel.sha256, wheel.address);
}

std::string entry_of(const conda::Record& package) {
  return entry_of("conda/" + package.name, package.hash, package.address);
}

std::optional<Inventory> read_entry(const std::string& path) try {
  if (path.empty() || !platform::find_status(path)) return std::nullopt;
  const platform::MappedFile file(path);
  return store::is_saved_facts(file.bytes()) ? std::optional(store::read_saved_facts(file.bytes()))
                                             : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

void write_entry(const std::string& path, std::string_view bytes) try {
  if (path.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(platform::fs_path(path).parent_path(), ignored);
  platform::NewFile file(path);
  file.write(bytes);
  file.commit();
} catch (const IoError&) {  // The release is then fetched again next time.
}

// Wheels that are not installed are not linked, so their symbols would only take room.
Inventory without_symbols(Inventory wheel) {
  for (PlacedFile& file : wheel.files) {
    FileFacts facts = *file.facts;
    facts.linkage.exports = {};
    if (!uses_cuda(facts)) facts.linkage.imports = {};
    file.facts = freeze(std::move(facts));
    file.place.argument = file.place.location.on_disk();
    file.place.rewritable = false;
  }
  wheel.trees[kDisk] = {};
  return wheel;
}

}  // namespace

std::string cache_folder() {
  const auto setting = [](const char* name) {
    return platform::with_slashes(platform::environment_variable(name).value_or(""));
  };
  if (!setting("CUVET_CACHE").empty()) return setting("CUVET_CACHE");
  const std::string base = setting(kIsWindows ? "LOCALAPPDATA" : "XDG_CACHE_HOME");
  return !base.empty()             ? base + "/cuvet"
         : setting("HOME").empty() ? ""
                                   : setting("HOME") + "/.cache/cuvet";
}

std::optional<Inventory> cached_facts(const python::Locked& wheel) {
  return read_entry(entry_of(wheel));
}

std::optional<Inventory> cached_facts(const conda::Record& package) {
  return read_entry(entry_of(package));
}

void cache_facts(const conda::Record& package, const Inventory& facts) {
  write_entry(entry_of(package), store::write_saved_facts(facts));
}

void cache_facts(const python::Locked& wheel, const Inventory& facts) {
  write_entry(entry_of(wheel), store::write_saved_facts(facts));
}

std::optional<std::string> cached_metadata(const python::Locked& source) {
  const std::string path = entry_of(source);
  if (path.empty() || !platform::find_status(path)) return std::nullopt;
  return platform::read_input(path, 32 * kMiB);
}

void cache_metadata(const python::Locked& source, std::string_view text) {
  write_entry(entry_of(source), text);
}

Inventory read_wheel_file(const std::string& path, const extract::Extractor& extractor) {
  return without_symbols(source::scan_bytes(std::string(base_name(path)),
                                            platform::MappedFile(path).bytes(), extractor));
}

Inventory read_unpacked_wheel(const std::string& folder, const python::WheelName& name,
                              const extract::Extractor& extractor) {
  Inventory facts = source::scan({folder}, extractor);
  Tree wheel{Tree::Kind::zip, Location::of(name.file_name())};
  const auto inside = [](const std::string& path) {
    constexpr std::string_view kRoot = "/site-packages/";
    const size_t at = path.find(kRoot);
    return at == std::string::npos ? "" : path.substr(at + kRoot.size());
  };
  const auto move_into_wheel = [&](Location& location) {
    location.names[0] = inside(location.names[0]);
    location.names.insert(location.names.begin(), name.file_name());
  };
  for (auto& [path, node] : facts.trees[kDisk].nodes) {
    if (!inside(path).empty()) wheel.nodes[inside(path)] = std::move(node);
  }
  for (size_t i = 1; i < facts.trees.size(); ++i) move_into_wheel(facts.trees[i].location);
  for (PlacedFile& file : facts.files) {
    move_into_wheel(file.place.location);
    if (file.place.tree != kDisk) continue;
    file.place.tree = facts.trees.size();
    file.place.path = inside(file.place.path);
  }
  facts.trees.push_back(std::move(wheel));
  return without_symbols(std::move(facts));
}

}  // namespace cuvet::installer
