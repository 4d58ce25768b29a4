#pragma once

#include <string>

#include "model/inventory.hpp"

namespace cuvet::extract {

// Writes each image into `folder`, decompressed, as NAME.MODULE.IMAGE.TARGET.KIND, and returns how
// many. With `many_files`, NAME ends in a hash of the path, since base names may repeat.
size_t export_images(const Location& location, const FileFacts& file, Bytes bytes,
                     const std::string& folder, bool many_files);

}  // namespace cuvet::extract
