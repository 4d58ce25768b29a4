#include <algorithm>
#include <atomic>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "extract/details.hpp"
#include "extract/export_images.hpp"
#include "report/json/inspect_json.hpp"
#include "source/scan.hpp"

namespace cuvet::cli {
namespace {

int inspect_main(const Arguments& args) {
  const auto& paths = args.all("PATH");
  const report::InspectParts parts{.kernels = args.has("--kernels"), .sizes = args.has("--sizes")};
  const auto folder = args.one("--extract");
  if (std::error_code error;
      folder && !std::filesystem::create_directories(*folder, error) && error) {
    throw_io("create", *folder, error.value());
  }
  std::atomic<size_t> extracted{0};
  Progress progress;
  const Inventory inventory = source::scan(
      paths, {.on_binary =
                  [&](FileInventory& file, Bytes bytes) {
                    if (parts.kernels || parts.sizes) extract::read_all_kernels(bytes, file);
                    if (folder)
                      extracted += extract::extract_images(
                          file, bytes, *folder, paths.size() > 1 || file.path != paths[0]);
                  },
              .on_progress = progress.reading()});
  progress.finish();
  if (args.json()) {
    print(report::inspect_json(inventory, parts));
  } else {
    report::Page page = new_page();
    report::write_inspection(page, inventory, parts);
    if (folder) {
      page.gap();
      page.line(format("wrote {} to {}", counted(extracted, "image"), *folder));
    }
    print(page);
  }
  return inventory.has_problem() ? kExitUnknown : kExitOk;
}

}  // namespace

Command inspect_command() {
  return {
      "inspect",
      "List the device code in files",
      {{"PATH", "PATH", "Binaries, folders, wheels, other archives or container images", true,
        true},
       {"--kernels", "", "List each kernel's registers, shared memory, stack and launch bounds"},
       {"--sizes", "", "Show bytes per architecture and the largest kernels"},
       {"--extract", "DIR", "Write every cubin and PTX into this folder"}},
      inspect_main};
}

}  // namespace cuvet::cli
