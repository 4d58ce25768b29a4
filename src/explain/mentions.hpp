// What a text mentions, found by the shape of its words and so in any language: versions, a GPU and
// its driver, libraries, symbols and error numbers.
#pragma once

#include "explain/clues.hpp"

namespace cuvet::explain {

// Adds the clues that are not there yet. data/README.md lists them.
void add_mentions(std::string_view text, Clues& clues);

// The longest run of words that is a GPU's name, from the start or to the end; or else empty.
std::string gpu_in(std::string_view text, bool from_start);

}  // namespace cuvet::explain
