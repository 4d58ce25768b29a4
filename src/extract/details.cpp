#include "extract/details.hpp"

#include <algorithm>
#include <map>

#include "base/limits.hpp"
#include "base/search.hpp"
#include "formats/fatbin/cubin.hpp"
#include "formats/fatbin/payload.hpp"
#include "platform/parallel.hpp"
#include "rules/fit.hpp"

namespace cuvet::extract {
namespace {

constexpr uint64_t kSmallFileBytes = 8 * kMiB;
// zstd decodes this much to give even one byte.
constexpr uint64_t kBlockBytes = 128 * kKiB;

// Runs `work` on items that lie in file order, and drops their pages in batches.
template <typename Item, typename Work>
void for_each_in_file(Bytes bytes, const std::vector<Item*>& items, uint64_t total_bytes,
                      Work work) {
  constexpr size_t kBatch = 16;
  platform::parallel_for(
      items.size(),
      [&](size_t i) {
        work(*items[i]);
        if (i % kBatch != 0 || i < 2 * kBatch) return;
        const uint64_t from = items[i - 2 * kBatch]->offset;
        const uint64_t to = items[i - kBatch]->offset;
        if (from < to) bytes.slice(from, to - from, "an image").drop_pages();
      },
      total_bytes);
}

void settle_module(Bytes bytes, fatbin::Module& module) {
  fatbin::Image* image = module.fullest_image();
  if (module.has_kernels || image == nullptr) return;
  if (!image->kernels_read && image->expanded_bytes > kBlockBytes) {
    const fatbin::Payload start(bytes, *image, kBlockBytes);
    if (image->kind == fatbin::ImageKind::cubin
            ? fatbin::start_shows_kernel(start.bytes())
            : find_one(start.bytes().text(), 0, " .entry ") < kBlockBytes) {
      module.has_kernels = true;
      return;
    }
  }
  fatbin::read_details(bytes, *image);
  module.has_kernels = !module.known_kernels().empty();
}

void read_toolkit(Bytes bytes, fatbin::Image& cubin) {
  if (cubin.toolkit) return;
  if (cubin.version < Version{1, 8}) {
    fatbin::read_cubin_header(fatbin::Payload(bytes, cubin, sizeof(Elf64_Ehdr)).bytes(), cubin);
  } else if (cubin.expanded_bytes < kSmallFileBytes) {
    cubin.toolkit = fatbin::Cubin(fatbin::Payload(bytes, cubin).bytes()).toolkit();
  }
}

// ABI 7 names its toolkit in the ELF header, which is cheap to reach unless zstd packed it. For
// the other cubins of a set, one sample of each ABI stands for the rest.
void find_toolkits(Bytes bytes, FileInventory& file, const ModuleSet& set) {
  std::map<Version, std::vector<fatbin::Image*>> costly;
  for (const size_t member : set.members) {
    for (fatbin::Image& image : file.modules[member].images) {
      if (image.kind != fatbin::ImageKind::cubin || !fatbin::is_readable(image) || image.toolkit)
        continue;
      if (image.version < Version{1, 8} && image.compression != fatbin::Compression::zstd) {
        read_toolkit(bytes, image);
      } else {
        costly[image.version].push_back(&image);
      }
    }
    const fatbin::Module& module = file.modules[member];
    bytes.slice(module.offset, module.size, "a module").drop_pages();
  }
  for (const auto& [abi, images] : costly) {
    fatbin::Image& sample = **std::ranges::min_element(images, {}, &fatbin::Image::expanded_bytes);
    read_toolkit(bytes, sample);
    for (fatbin::Image* image : images) image->toolkit = sample.toolkit;
  }
}

void read_everything(Bytes bytes, FileInventory& file, bool all_ptx) {
  std::vector<fatbin::Image*> images;
  for (fatbin::Module& module : file.modules) {
    const bool with_ptx = all_ptx || !module.has_cubin();
    for (fatbin::Image& image : module.images) {
      if (with_ptx || image.kind == fatbin::ImageKind::cubin) images.push_back(&image);
    }
  }
  read_images(bytes, images);
  for (fatbin::Module& module : file.modules) settle_module(bytes, module);
  file.group_modules();
}

void survey_set(Bytes bytes, FileInventory& file, const ModuleSet& set) {
  find_toolkits(bytes, file, set);
  for (const size_t member : set.members) {
    settle_module(bytes, file.modules[member]);
    if (file.modules[member].counts()) break;
  }
}

}  // namespace

void settle_has_kernels(Bytes bytes, const std::vector<fatbin::Module*>& modules) {
  for_each_in_file(bytes, modules, modules.size() * kBlockBytes,
                   [&](fatbin::Module& module) { settle_module(bytes, module); });
}

void read_images(Bytes bytes, const std::vector<fatbin::Image*>& images, uint64_t budget_bytes) {
  std::vector<fatbin::Image*> chosen;
  uint64_t total = 0;
  for (fatbin::Image* image : images) {
    if (image == nullptr || image->kernels_read || image->expanded_bytes > budget_bytes - total)
      continue;
    total += std::min(image->expanded_bytes, kMaxImageBytes);
    chosen.push_back(image);
  }
  std::ranges::sort(chosen, {},
                    [](const fatbin::Image* image) { return std::pair(image->offset, image); });
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  for_each_in_file(bytes, chosen, total,
                   [&](fatbin::Image& image) { fatbin::read_details(bytes, image); });
}

void read_all_kernels(Bytes bytes, FileInventory& file) { read_everything(bytes, file, false); }

void survey_modules(Bytes bytes, FileInventory& file) {
  uint64_t expanded = 0;
  for (fatbin::Module& module : file.modules) {
    for (fatbin::Image& image : module.images) {
      expanded += std::min(image.expanded_bytes, kMaxImageBytes);
      if (module.bare && image.kind == fatbin::ImageKind::ptx) {
        image.defect = rules::ptx_instruction_defect(
            fatbin::read_ptx(fatbin::Payload(bytes, image).bytes().text()));
      }
    }
  }
  // Only the whole of a bare cubin tells whether it is for an `a` target.
  const bool all_bare = std::ranges::all_of(file.modules, &fatbin::Module::bare);
  if (expanded <= kSmallFileBytes || all_bare) return read_everything(bytes, file, true);
  file.group_modules();
  platform::parallel_for(file.sets.size(),
                         [&](size_t i) { survey_set(bytes, file, file.sets[i]); });
  file.group_modules();
}

}  // namespace cuvet::extract
