#include "model/inventory.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "model/library_name.hpp"

namespace cuvet::inline model {
namespace {

void append_likeness(const fatbin::Module& module, std::string& key) {
  key += module.section;
  key +=
      bytes_of(std::array<int, 4>{0, static_cast<int>(module.role), module.bare, module.counts()});
  for (const fatbin::Image& image : module.images) {
    const Version toolkit = image.toolkit.value_or(Version());
    key += bytes_of(std::array<int, 10>{
        static_cast<int>(image.kind), image.arch.cc.number(), static_cast<int>(image.arch.variant),
        image.version.major, image.version.minor, static_cast<int>(image.compression),
        image.is_64bit, toolkit.major, toolkit.minor, static_cast<int>(image.defect.size())});
    key += image.defect;
  }
}

}  // namespace

std::string RuntimeUse::version_text() const {
  if (!version) return "of an unknown version";
  return minor_known ? version->str() : std::to_string(version->major);
}

std::string_view FileInventory::library_name() const {
  return linkage.soname.empty() ? base_name(path) : linkage.soname;
}

bool Inventory::has_problem() const {
  return std::ranges::any_of(files,
                             [](const FileInventory& file) { return file.problem.has_value(); });
}

bool uses_cuda(const FileInventory& file) {
  const auto& needed = file.linkage.needed;
  return file.runtime || file.compiler ||
         std::ranges::any_of(file.modules, &fatbin::Module::counts) ||
         std::ranges::any_of(needed, is_driver_library);
}

void FileInventory::group_modules() {
  sets.clear();
  std::unordered_map<std::string, size_t> index;
  std::string key;
  for (size_t i = 0; i < modules.size(); ++i) {
    key.clear();
    append_likeness(modules[i], key);
    const auto [known, added] = index.try_emplace(key, sets.size());
    if (added) sets.emplace_back();
    sets[known->second].members.push_back(i);
  }
}

void FileInventory::guarded(const std::function<void()>& work) {
  const auto keep = [&](Reason reason, const char* message) {
    if (!problem) problem = Problem{reason, message};
  };
  try {
    work();
  } catch (const MalformedInput& error) {
    keep(reason::kDamaged, error.what());
  } catch (const LimitReached& error) {
    keep(reason::kLimitReached, error.what());
  } catch (const std::bad_alloc&) {
    keep(reason::kLimitReached, "there is not enough memory to read it");
  }
}

}  // namespace cuvet::inline model
