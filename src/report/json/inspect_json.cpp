// A large library has tens of thousands of images and kernels. Their JSON is written as text, each
// module on its own thread; building a tree of it would take longer than reading the library.
#include "report/json/inspect_json.hpp"

#include <unordered_map>

#include "base/format.hpp"
#include "base/text.hpp"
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
  if (image.text_arch) text += format(R"(,"text_target":"{}")", image.text_arch->compute());
  if (image.concatenated) text += R"(,"concatenated":true)";
  if (image.kind == fatbin::ImageKind::cubin) text += format(R"(,"abi":{})", image.version.minor);
  if (image.kind == fatbin::ImageKind::unknown)
    text += format(R"(,"kind_code":{})", image.kind_code);
  if (image.toolkit) text += format(R"(,"toolkit":"{}")", image.toolkit->str());
  if (image.toolkit_sampled) text += R"(,"toolkit_sampled":true)";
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

std::string file_value(const Part& part, bool kernels) {
  const FileFacts& file = *part.facts;
  Json json = {{"path", part.shown()},
               {"format", name_of(file.format)},
               {"size", file.size},
               {"package", part.package}};
  if (part.python_root) json["python_package"] = true;
  if (part.in_static_library()) json["in_static_library"] = true;
  if (file.compiler)
    json["compiler"] = {{"name", name_of(file.compiler->kind)},
                        {"version", file.compiler->version.str()}};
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
        {"link", name_of(file.runtime->link)}};
  }
  if (file.problem)
    json["problem"] = {{"reason", file.problem->reason.code}, {"message", file.problem->message}};
  std::vector<std::string> modules(file.modules.size());
  platform::parallel_for(
      modules.size(), [&](size_t i) { modules[i] = module_value(file.modules[i], kernels); },
      file.size);
  return with_array(json_value(json), "modules", modules);
}

void add_sizes(Json& report, const app::Inspection& inspection) {
  report["sizes"] = Json::array();
  for (const TargetSize& size : inspection.sizes) {
    const CutCost& cost = size.cut;
    report["sizes"].push_back({{"target", size.target},
                               {"images", size.images},
                               {"size", size.stored_bytes},
                               {"expanded_size", size.expanded_bytes},
                               {"cut_loses", json_of(cost.lost)},
                               {"cut_moves_to_jit", json_of(cost.to_jit)}});
  }
  report["largest_kernels"] = Json::array();
  for (const KernelSize& kernel : inspection.largest_kernels) {
    report["largest_kernels"].push_back({{"name", kernel.name},
                                         {"demangled", demangle(kernel.name)},
                                         {"copies", kernel.copies},
                                         {"code_bytes", kernel.code_bytes}});
  }
}

}  // namespace

std::string inspect_json(const app::Inspection& inspection) {
  Json report = new_report();
  if (inspection.asked.sizes) add_sizes(report, inspection);
  std::vector<std::string> files;
  for (const Part& part : inspection.program->parts)
    files.push_back(file_value(part, inspection.asked.kernels));
  return with_array(json_value(report), "files", files) + "\n";
}

}  // namespace cuvet::report
