#pragma once

#include "resolve/loader.hpp"

namespace cuvet::resolve {

// Turns facts into a program. `extractor` reads the libraries that lie outside the inventory.
std::shared_ptr<const Program> make_program(
    Inventory inventory, const LoaderOptions& options = {},
    const extract::Extractor& extractor = extract::Extractor());

// The same from the bytes at these paths.
std::shared_ptr<const Program> read_program(const std::vector<std::string>& paths,
                                            const LoaderOptions& options,
                                            const extract::ExtractOptions& reading);

}  // namespace cuvet::resolve
