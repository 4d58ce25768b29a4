#include "extract/export_images.hpp"

#include <atomic>

#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/fatbin/payload.hpp"
#include "platform/file.hpp"
#include "platform/parallel.hpp"

namespace cuvet::extract {
namespace {

// Whatever an archive calls its member, the result is one plain file name.
std::string safe_file_name(std::string_view path) {
  std::string name(path.substr(0, 150));
  for (size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (!is_letter(c) && !is_digit(c) && (i == 0 || (c != '.' && c != '-'))) name[i] = '_';
  }
  return name;
}

}  // namespace

size_t export_images(const Location& location, const FileFacts& file, Bytes bytes,
                     const std::string& folder, bool many_files) {
  std::string name = safe_file_name(location.leaf());
  if (many_files) name += format("-{:012x}", std::hash<std::string>()(location.str()) >> 16U);
  std::atomic<size_t> written{0};
  platform::parallel_for(file.modules.size(), [&](size_t m) {
    const fatbin::Module& module = file.modules[m];
    for (size_t i = 0; i < module.images.size(); ++i) {
      fatbin::Image image = module.images[i];
      if ((image.obfuscated && !image.concatenated) ||
          image.compression == fatbin::Compression::unknown) {  // as it is stored
        image.compression = fatbin::Compression::none;
        image.expanded_bytes = image.payload_bytes;
      }
      const fatbin::Payload payload(bytes, image);
      std::string_view content = payload.bytes().text();
      if (image.kind == fatbin::ImageKind::ptx && !image.obfuscated)
        content = content.substr(0, content.find('\0'));
      platform::NewFile out(
          format("{}/{}.{}.{}.{}.{}", folder, name, m, i, image.target(), name_of(image.kind)));
      out.write(content);
      out.commit();
      ++written;
    }
    bytes.slice(module.offset, module.size, "a module").drop_pages();
  });
  return written;
}

}  // namespace cuvet::extract
