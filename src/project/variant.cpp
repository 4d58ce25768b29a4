#include "project/variant.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cuvet::project {

bool NvidiaProperties::admits(Capability gpu) const {
  bool is_admitted = std::ranges::count(architectures, format("{}0_virtual", gpu.major)) > 0;
  for (int minor = 0; minor <= gpu.minor; ++minor)
    is_admitted |= std::ranges::count(architectures, format("{}{}_real", gpu.major, minor)) > 0;
  return is_admitted;
}

std::vector<std::string> NvidiaProperties::lines() const {
  std::vector<std::string> all;
  if (least_cuda) all.push_back("nvidia :: cuda_version_lower_bound :: " + least_cuda->str());
  if (below_cuda) all.push_back("nvidia :: cuda_version_upper_bound :: " + below_cuda->str());
  for (const std::string& each : architectures) all.push_back("nvidia :: sm_arch :: " + each);
  return all;
}

NvidiaProperties read_variant_json(std::string_view text) try {
  using Document = nlohmann::json;
  const auto is_shallow = [](int depth, Document::parse_event_t, const Document&) {
    return depth < 8;
  };
  const Document variants = Document::parse(text, is_shallow).at("variants");
  if (!variants.is_object() || variants.size() != 1)
    throw MalformedInput("it has to describe exactly one variant");
  const Document nvidia = variants.front().value("nvidia", Document::object());
  const auto values_of = [&](const char* feature) {
    return nvidia.value(feature, std::vector<std::string>());
  };
  // A machine has to meet only one of a feature's values.
  const auto versions_of = [&](const char* feature) {
    std::vector<Version> versions;
    for (const std::string& value : values_of(feature)) {
      const auto version = Version::parse(value);
      if (!version)
        throw MalformedInput(
            format("{} is '{}', which is no version", feature, shortened(value, 40)));
      versions.push_back(*version);
    }
    return versions;
  };
  NvidiaProperties properties{values_of("sm_arch")};
  if (const auto bounds = versions_of("cuda_version_lower_bound"); !bounds.empty())
    properties.least_cuda = std::ranges::min(bounds);
  if (const auto bounds = versions_of("cuda_version_upper_bound"); !bounds.empty())
    properties.below_cuda = std::ranges::max(bounds);
  return properties;
} catch (const nlohmann::json::exception&) {
  throw MalformedInput("it does not have the form that PEP 825 gives");
}

}  // namespace cuvet::project
