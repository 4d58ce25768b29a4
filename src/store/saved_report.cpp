#include "store/saved_report.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/decode.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/file.hpp"

namespace cuvet::store {
namespace {

using Saved = nlohmann::json;

std::string saved_text(const Saved& object, const char* key) {
  return object.contains(key) && !object[key].is_null() ? object[key].get<std::string>() : "";
}

template <typename Enum>
Enum saved_enum(const std::string& name, Enum last) {
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (name == name_of(static_cast<Enum>(i))) return static_cast<Enum>(i);
  }
  throw Error(format("'{}' is not a value that this cuvet knows", name));
}

fatbin::Image saved_image(const Saved& json) {
  fatbin::Image image;
  image.kind = saved_enum(json.at("kind"), fatbin::ImageKind::unknown);
  image.compression = saved_enum(json.value("compression", "none"), fatbin::Compression::unknown);
  image.arch = image.kind == fatbin::ImageKind::unknown
                   ? Arch()
                   : Arch::parse(saved_text(json, "target")).value();
  image.version = image.kind == fatbin::ImageKind::ptx
                      ? Version::parse(saved_text(json, "isa")).value()
                      : Version{1, json.value("abi", 7)};
  image.toolkit = Version::parse(saved_text(json, "toolkit"));
  image.is_64bit = json.value("address_size", 64) == 64;
  image.defect = saved_text(json, "defect");
  image.stored_bytes = json.value("size", uint64_t{0});
  image.expanded_bytes = json.value("expanded_size", uint64_t{0});
  return image;
}

fatbin::Module saved_module(const Saved& json) {
  fatbin::Module module{saved_text(json, "section"), json.value("offset", uint64_t{0}),
                        json.value("size", uint64_t{0}),
                        saved_enum(json.value("role", "registered"), fatbin::Role::on_demand),
                        json.value("bare", false)};
  if (json.contains("has_kernels") && json["has_kernels"].is_boolean())
    module.has_kernels = json["has_kernels"].get<bool>();
  for (const Saved& image : json.at("images")) module.images.push_back(saved_image(image));
  return module;
}

FileInventory saved_file(const Saved& json, Inventory& inventory) {
  FileInventory file{.path = json.at("path"),
                     .format = saved_text(json, "format"),
                     .kind = saved_enum(json.value("kind", "none"), object::HostKind::object)};
  file.package = saved_text(json, "package");
  file.place.location = base_name(file.path);
  if (json.value("python_package", false)) file.place.python_root = "";
  if (json.value("in_static_library", false)) {
    const std::string library = file.path.substr(0, file.path.rfind('!'));
    if (inventory.trees.empty() || inventory.trees.back().path != library)
      inventory.trees.push_back({library});
    file.place.tree = inventory.trees.size() - 1;
    file.place.in_static_library = true;
  }
  file.linkage.soname = saved_text(json, "soname");
  file.linkage.needed = json.value("needs", std::vector<std::string>());
  for (std::string& symbol : json.value("driver_imports", std::vector<std::string>()))
    file.linkage.imports.push_back({std::move(symbol)});
  if (json.contains("runtime") && json["runtime"].is_object())
    file.runtime = {.version = Version::parse(saved_text(json["runtime"], "version"))};
  if (json.contains("problem"))
    file.problem = {reason::kDamaged, saved_text(json["problem"], "message")};
  for (const Saved& module : json.at("modules")) file.modules.push_back(saved_module(module));
  file.group_modules();
  return file;
}

}  // namespace

std::optional<Inventory> read_saved_report(const std::string& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) return std::nullopt;
  const platform::MappedFile mapped(path);
  if (!trim(decode_saved_text(mapped.bytes().text().substr(0, 64))).starts_with('{'))
    return std::nullopt;
  try {
    const Saved report = Saved::parse(decode_saved_text(mapped.bytes().text()));
    if (report.at("schema") != 1) throw Error("it is from a newer cuvet");
    Inventory inventory;
    for (const Saved& file : report.at("files"))
      inventory.files.push_back(saved_file(file, inventory));
    return inventory;
  } catch (const std::exception& error) {
    throw MalformedInput(format("{} is not a report from cuvet inspect --json: {}", path,
                                shortened(error.what(), 200)));
  }
}

}  // namespace cuvet::store
