#include "formats/fatbin/module.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "formats/fatbin/container.hpp"
#include "formats/fatbin/cubin.hpp"
#include "formats/fatbin/payload.hpp"
#include "formats/fatbin/ptx.hpp"

namespace cuvet::fatbin {
namespace {

Image read_bare_cubin(Bytes bytes) {
  Image image;
  read_cubin_header(bytes, image);
  image.stored_bytes = bytes.size();
  if (!image.is_64bit) return image;
  const Cubin cubin(bytes);
  image.arch = cubin.arch();
  image.toolkit = cubin.toolkit();
  image.virtual_arch = cubin.virtual_arch();
  image.kernels = cubin.kernels();
  image.stored_bytes = cubin.size();
  return image;
}

Image read_bare_ptx(Bytes bytes) {
  const Ptx ptx = read_ptx(bytes.text());
  Image image;
  image.kind = ImageKind::ptx;
  image.arch = ptx.header.arch;
  image.text_arch = image.arch;
  image.version = ptx.header.isa;
  image.is_64bit = ptx.header.is_64bit;
  image.kernels = ptx.kernels();
  image.stored_bytes = ptx.text.size();
  return image;
}

}  // namespace

bool Module::has_cubin() const {
  return std::ranges::count(images, ImageKind::cubin, &Image::kind) > 0;
}

const std::vector<Kernel>& Module::known_kernels() const {
  static const std::vector<Kernel> none;
  const std::vector<Kernel>* most = &none;
  for (const Image& image : images) {
    if (image.kernels.size() > most->size()) most = &image.kernels;
  }
  return *most;
}

Image* Module::fullest_image() {
  const auto best = std::ranges::max_element(images, {}, [](const Image& image) {
    return std::tuple(is_readable(image), image.kind == ImageKind::cubin, image.expanded_bytes);
  });
  return best != images.end() && is_readable(*best) ? &*best : nullptr;
}

const char* name_of(Role role) {
  return std::array{"registered", "device-link", "link-input",
                    "on-demand"}[static_cast<size_t>(role)];
}

bool starts_like_module(Bytes bytes) {
  return bytes.starts_with(kContainerMagic) || is_cubin(bytes) || starts_like_ptx(bytes.text());
}

Module read_module(Bytes bytes) {
  Module module;
  module.offset = bytes.origin();
  if (bytes.starts_with(kContainerMagic)) {
    Container container = read_container(bytes);
    module.size = container.size;
    module.images = std::move(container.images);
    if (module.images.empty()) module.has_kernels = false;
    return module;
  }
  if (!starts_like_module(bytes)) throw_malformed(bytes.origin(), "not a fat binary, cubin or PTX");
  Image image = is_cubin(bytes) ? read_bare_cubin(bytes) : read_bare_ptx(bytes);
  image.offset = bytes.origin();
  module.size = image.payload_bytes = image.expanded_bytes = image.stored_bytes;
  module.bare = true;
  image.kernels_read = image.is_64bit || image.kind == ImageKind::ptx;
  if (image.kernels_read) module.has_kernels = !image.kernels.empty();
  module.images.push_back(std::move(image));
  return module;
}

}  // namespace cuvet::fatbin
