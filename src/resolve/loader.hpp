// Finds libraries as glibc's loader or Windows would, without running anything.
#pragma once

#include "resolve/file_space.hpp"

namespace cuvet::resolve {

struct LoaderOptions {
  // Where libraries are followed.
  bool everywhere = false;
  bool in_images = true;
  // LD_LIBRARY_PATH and PATH outside images.
  Environment environment{};
  // What the user set; it also overrides an image's own variables.
  Environment overrides{};
};

// Fills in each part's `links`, and adds the libraries that lie outside the scan.
void follow_libraries(Program& program, FileSpace& space, const LoaderOptions& options);

}  // namespace cuvet::resolve
