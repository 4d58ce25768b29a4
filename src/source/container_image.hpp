#pragma once

#include "source/contents.hpp"

namespace cuvet::source {

// If `archive` is a `docker save` archive or an OCI layout, replaces its members with its images,
// each with its layers and whiteouts applied. Throws MalformedInput if a part is missing.
void assemble_images(Contents& archive);

}  // namespace cuvet::source
