// Decompressing everything in a large library takes a hundred times as long as walking its headers.
// How much is read follows from the file and the depth alone, never from a target.
#pragma once

#include <vector>

#include "model/facts.hpp"

namespace cuvet::extract {

enum class Depth {
  listing,   // what `inspect` shows
  verdicts,  // all that a verdict for any target needs
  kernels,   // the resources of every kernel
};

// Fills in what only the modules' payloads tell. Throws MalformedInput and LimitReached.
void read_payloads(Bytes bytes, FileFacts& file, Depth depth);

// Reads these images in full.
void read_images(Bytes bytes, std::vector<fatbin::Image*> images);

}  // namespace cuvet::extract
