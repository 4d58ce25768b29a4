// A large library has tens of thousands of images and kernels. Their JSON is written as text, each
// module on its own thread; building a tree of it would take longer than reading the library.
#include "report/json/inspect_json.hpp"

#include <unordered_map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "judge/sizes.hpp"
#include "platform/parallel.hpp"
#include "report/json/json.hpp"
#include "rules/target.hpp"

namespace cuvet::report {
namespace {

std::string json_value(const Json& json) {
  std::string text = json_text(json);
  text.pop_back();
  return text;
}

template <typename T>
std::string number_value(const std::optional<T>& value) {
  return value ? std::to_string(*value) : "null";
}

std::string extent_value(const std::optional<fatbin::Extent>& extent) {
  return extent ? format("[{},{},{}]", (*extent)[0], (*extent)[1], (*extent)[2]) : "null";
}

// `object` with one more key, whose value is an array of JSON texts.
std::string with_array(std::string object, std::string_view key,
                       const std::vector<std::string>& items) {
  object.pop_back();
  object += format(R"(,"{}":[)", key);
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) object += ',';
    object += items[i];
  }
  object += "]}";
  return object;
}

using KernelNames = std::unordered_map<std::string_view, std::string>;

std::string kernel_value(const fatbin::Kernel& kernel, KernelNames& names) {
  const auto [name, added] = names.try_emplace(kernel.name);
  if (added)
    name->second = format(R"("name":{},"demangled":{})", json_value(kernel.name),
                          json_value(demangle(kernel.name)));
  return format(R"({{{},"registers":{},"shared":{},"stack":{},"local":{},"parameter_bytes":{},)"
                R"("code_bytes":{},"max_threads":{},"required_threads":{},"cluster":{}}})",
                name->second, number_value(kernel.registers), number_value(kernel.shared_bytes),
                number_value(kernel.stack_bytes), kernel.local_bytes, kernel.parameter_bytes,
                kernel.code_bytes, extent_value(kernel.max_threads),
                extent_value(kernel.required_threads), extent_value(kernel.cluster));
}

std::string image_value(const fatbin::Image& image) {
  std::string text = format(R"({{"kind":"{}","target":"{}")", name_of(image.kind), image.target());
  if (image.kind == fatbin::ImageKind::ptx) text += format(R"(,"isa":"{}")", image.version.str());
  if (image.kind == fatbin::ImageKind::cubin) text += format(R"(,"abi":{})", image.version.minor);
  if (image.kind == fatbin::ImageKind::unknown)
    text += format(R"(,"kind_code":{})", image.kind_code);
  if (image.toolkit) text += format(R"(,"toolkit":"{}")", image.toolkit->str());
  if (!image.is_64bit) text += R"(,"address_size":32)";
  if (!image.defect.empty()) text += format(R"(,"defect":{})", json_value(image.defect));
  return text + format(R"(,"compression":"{}","size":{},"expanded_size":{}}})",
                       name_of(image.compression), image.total_bytes(), image.expanded_bytes);
}

std::string module_value(const fatbin::Module& module, bool kernels) {
  KernelNames names;
  std::vector<std::string> images;
  for (const fatbin::Image& image : module.images) {
    const bool listed = kernels && image.kernels_read &&
                        !(image.kind == fatbin::ImageKind::ptx && module.has_cubin());
    std::vector<std::string> list;
    for (size_t i = 0; listed && i < image.kernels.size(); ++i)
      list.push_back(kernel_value(image.kernels[i], names));
    images.push_back(listed ? with_array(image_value(image), "kernels", list) : image_value(image));
  }
  return with_array(
      format(R"({{"section":{},"offset":{},"size":{},"role":"{}","bare":{},"has_kernels":{}}})",
             module.section.empty() ? "null" : json_value(module.section), module.offset,
             module.size, name_of(module.role), module.bare,
             !module.has_kernels   ? "null"
             : *module.has_kernels ? "true"
                                   : "false"),
      "images", images);
}

std::string file_value(const FileInventory& file, bool kernels) {
  Json json = {
      {"path", file.path}, {"format", file.format}, {"size", file.size}, {"package", file.package}};
  if (file.place.python_root) json["python_package"] = true;
  if (file.place.in_static_library) json["in_static_library"] = true;
  if (file.compiler)
    json["compiler"] = {{"name", file.compiler->name}, {"version", file.compiler->version.str()}};
  if (file.kind != object::HostKind::none) {
    json["kind"] = name_of(file.kind);
    json["machine"] = name_of(file.machine);
    json["soname"] = file.linkage.soname.empty() ? Json() : Json(file.linkage.soname);
    json["needs"] = file.linkage.needed;
    json["driver_imports"] = Json::array();
    for (const object::Import& import : file.linkage.imports) {
      if (rules::first_driver_with(import.symbol)) json["driver_imports"].push_back(import.symbol);
    }
  }
  json["runtime"] = nullptr;
  if (file.runtime) {
    json["runtime"] = {
        {"version", file.runtime->version ? Json(file.runtime->version_text()) : Json()},
        {"link",
         std::array{"static", "dynamic", "itself"}[static_cast<size_t>(file.runtime->link)]}};
  }
  if (file.problem)
    json["problem"] = {{"reason", file.problem->reason.code}, {"message", file.problem->message}};
  std::vector<std::string> modules(file.modules.size());
  platform::parallel_for(
      modules.size(), [&](size_t i) { modules[i] = module_value(file.modules[i], kernels); },
      file.size);
  return with_array(json_value(json), "modules", modules);
}

void add_sizes(Json& report, const Inventory& inventory) {
  report["sizes"] = Json::array();
  for (const judge::TargetSize& size : judge::sizes_by_target(inventory)) {
    const judge::CutCost cost = judge::cost_of_cutting(inventory, size);
    report["sizes"].push_back({{"target", size.target},
                               {"images", size.images},
                               {"size", size.stored_bytes},
                               {"expanded_size", size.expanded_bytes},
                               {"cut_loses", json_of(cost.lost)},
                               {"cut_moves_to_jit", json_of(cost.to_jit)}});
  }
  report["largest_kernels"] = Json::array();
  for (const judge::KernelSize& kernel : judge::largest_kernels(inventory, 10)) {
    report["largest_kernels"].push_back({{"name", kernel.name},
                                         {"demangled", demangle(kernel.name)},
                                         {"copies", kernel.copies},
                                         {"code_bytes", kernel.code_bytes}});
  }
}

}  // namespace

std::string inspect_json(const Inventory& inventory, InspectParts parts) {
  Json report = new_report();
  if (parts.sizes) add_sizes(report, inventory);
  std::vector<std::string> files;
  files.reserve(inventory.files.size());
  for (const FileInventory& file : inventory.files)
    files.push_back(file_value(file, parts.kernels));
  return with_array(json_value(report), "files", files) + "\n";
}

}  // namespace cuvet::report
