#include "scan/scan.hpp"

#include "base/file.hpp"
#include "base/parallel.hpp"
#include "scan/binary.hpp"

namespace cuvet {

Inventory scan(const std::vector<std::string>& paths, const ScanOptions& options) {
  Inventory inventory;
  inventory.files.resize(paths.size());
  parallel_for(paths.size(), [&](size_t i) {
    const MappedFile mapped(paths[i]);
    const Bytes bytes = mapped.bytes();
    FileInventory& file = inventory.files[i];
    file = is_binary(bytes) ? read_binary(paths[i], bytes) : describe_other_file(paths[i], bytes);
    if (options.on_binary && !file.problem) file.guarded([&] { options.on_binary(file, bytes); });
  });
  return inventory;
}

}  // namespace cuvet
