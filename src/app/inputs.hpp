#pragma once

#include "extract/extract.hpp"

namespace cuvet::app {

// The facts of binaries, folders and packages, and those in saved facts and saved reports.
Inventory read_inputs(const std::vector<std::string>& paths, const extract::Extractor& extractor);

// Whether `path` holds facts rather than the bytes that they describe.
bool holds_saved_facts(const std::string& path);

}  // namespace cuvet::app
