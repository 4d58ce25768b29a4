#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "fleet/fleet.hpp"

namespace cuvet::fleet {
namespace {

using Document = nlohmann::json;

std::string text_at(const Document& object, const std::string& key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return {};
  return found->is_number() ? found->dump() : found->get<std::string>();
}

// The labels of NVIDIA's GPU feature discovery, under their old names and their new ones.
void read_kubernetes_node(Document& node, Fleet& fleet, size_t& without_gpus) {
  const Document& labels = node["metadata"]["labels"];
  const auto label = [&](const std::string& name) { return text_at(labels, "nvidia.com/" + name); };
  const auto dotted = [&](const std::string& stem, const char* last) {
    std::vector<std::string> parts{label(stem + ".major"), label(stem + ".minor"),
                                   label(stem + "." + last)};
    std::erase(parts, "");
    return join(parts, ".");
  };
  FleetRow row{text_at(node["metadata"], "name"), label("gpu.product"),
               dotted("gpu.compute", "none"), dotted("cuda.driver-version", "revision")};
  if (row.driver.empty()) row.driver = label("cuda.driver-version.full");
  if (row.driver.empty()) row.driver = dotted("cuda.driver", "rev");
  row.count = parse_unsigned(label("gpu.count")).value_or(1);
  row.cpu = parse_cpu(text_at(labels, "kubernetes.io/arch"));
  if (!row.cpu) row.cpu = parse_cpu(text_at(node["status"]["nodeInfo"], "architecture"));
  try {
    if (!row.name.empty() || !row.capability.empty())
      return fleet.add(fleet.kind_of(row), row.node, row.count);
    if (parse_unsigned(text_at(node["status"]["capacity"], "nvidia.com/gpu")) > 0U) {
      throw UsageError(
          "it has GPUs but no nvidia.com/gpu.product label; run NVIDIA's GPU feature discovery");
    }
    ++without_gpus;
  } catch (const UsageError& error) {
    throw UsageError(format("node {}: {}", row.node, error.what()));
  }
}

void read_snapshot(const Document& snapshot, const std::string& node, Fleet& fleet) {
  if (snapshot.at("schema") != 1) throw UsageError("the snapshot is from a newer cuvet");
  if (snapshot.at("gpus").empty()) throw UsageError("the snapshot's machine has no working GPU");
  const Document& driver = snapshot.at("driver");
  const std::string version = text_at(driver, "version");
  for (const Document& gpu : snapshot.at("gpus")) {
    const FleetRow row{node,
                       text_at(gpu, "name"),
                       text_at(gpu, "compute_capability"),
                       DriverNumber::parse(version) ? version : "",
                       text_at(driver, "cuda"),
                       1,
                       parse_cpu(text_at(snapshot, "cpu"))};
    fleet.add(fleet.kind_of(row), node, 1);
  }
}

}  // namespace

// Documents may follow one another, each with a node's prefix before it.
void read_fleet_json(const std::string& text, const std::string& path, Fleet& fleet) {
  size_t without_gpus = 0;
  size_t line = 1;
  std::istringstream stream(text);
  for (size_t at = 0, start = 0, counted_to = 0;
       (start = text.find_first_of("{[", at)) != std::string::npos;
       at = static_cast<size_t>(stream.tellg())) {
    line += static_cast<size_t>(
        std::ranges::count(std::string_view(text).substr(counted_to, start - counted_to), '\n'));
    counted_to = start;
    const std::string_view prefix = trim(std::string_view(text).substr(at, start - at));
    try {
      if (!prefix.empty() && (!prefix.ends_with(':') || contains(prefix, "\n")))
        throw UsageError(format("'{}' is not JSON", shortened(prefix, 60)));
      Document document;
      stream.seekg(static_cast<std::streamoff>(start)) >> document;
      Document& list = document.contains("items") ? document["items"] : document;
      for (size_t i = 0; i < (list.is_array() ? list.size() : 1); ++i) {
        Document& item = list.is_array() ? list[i] : list;
        if (item.contains("gpus")) {
          read_snapshot(item,
                        prefix.empty() ? format("{}:{}", base_name(path), line + i)
                                       : std::string(prefix.substr(0, prefix.size() - 1)),
                        fleet);
        } else if (item.contains("metadata")) {
          read_kubernetes_node(item, fleet, without_gpus);
        } else {
          throw UsageError(
              "this JSON is from neither `kubectl get nodes -o json` nor `cuvet doctor --json`");
        }
      }
    } catch (const std::exception& error) {
      throw UsageError(format("{}, from line {}: {}", path, line, shortened(error.what(), 300)));
    }
  }
  if (without_gpus > 0)
    fleet.note(format("{} of {} without GPU labels left out", counted(without_gpus, "node"), path));
}

}  // namespace cuvet::fleet
