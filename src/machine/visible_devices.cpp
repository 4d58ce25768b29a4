#include "machine/visible_devices.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "model/reason.hpp"

namespace cuvet::machine {
namespace {

constexpr int kInvalidDevice = 101;

// The device that one entry names; otherwise `trouble` says why there is none.
std::optional<size_t> device_named(std::string_view entry, const std::vector<std::string>& uuids,
                                   std::string& trouble) {
  const auto starts = [&](const std::string& uuid) { return uuid.starts_with(entry); };
  const auto in_uuid = [&](const std::string& uuid) {
    return entry.size() >= 8 && uuid.substr(4).starts_with(entry);
  };
  const auto index = parse_unsigned(entry.substr(0, entry.find_first_not_of("0123456789")));
  if (entry.starts_with("GPU-")) {
    const auto count = entry.size() > 4 ? std::ranges::count_if(uuids, starts) : 0;
    if (count == 1) return std::ranges::find_if(uuids, starts) - uuids.begin();
    trouble = count == 0 ? "matches no GPU's UUID" : "matches several GPUs' UUIDs";
  } else if (index && *index < uuids.size()) {
    return index;  // whatever follows the digits is ignored
  } else if (std::ranges::any_of(uuids, in_uuid)) {
    trouble = "is a UUID without its GPU- prefix";
  } else if (index) {
    trouble = format("is past the last GPU; they count from 0 to {}", uuids.size() - 1);
  } else if (entry.starts_with('"') || entry.starts_with('\'')) {
    trouble = "has quotes as part of the value";
  } else {
    trouble = entry == "all"
                  ? "is a word for NVIDIA_VISIBLE_DEVICES; here, unset the variable to see all"
                  : "is neither an index nor a GPU- UUID";
  }
  return std::nullopt;
}

}  // namespace

DeviceSelection select_devices(std::string_view value, const std::vector<std::string>& uuids) {
  if (trim(value).empty())
    return {{}, cuda_error::kNoDevice, "it is set but empty, which hides every GPU"};
  DeviceSelection selection;
  for (const std::string_view field : split(value, ',')) {
    const std::string_view entry = trim(field);
    std::string trouble;
    const auto device = device_named(entry, uuids, trouble);
    if (!device) {
      if (!entry.empty() || selection.devices.empty())
        selection.trouble = format("'{}' {}, and the list ends there", entry, trouble);
      break;
    }
    if (std::ranges::count(selection.devices, *device) > 0) {
      return {{}, kInvalidDevice, format("it names GPU {} twice, which hides every GPU", *device)};
    }
    selection.devices.push_back(*device);
  }
  if (selection.devices.empty()) selection.error = cuda_error::kNoDevice;
  return selection;
}

}  // namespace cuvet::machine
