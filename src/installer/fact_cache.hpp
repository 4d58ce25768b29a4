// The facts of fetched wheels. They are saved facts, each in a file that is named for the wheel's
// hash, so they never go stale. A file appears whole or not at all, so runs may share the folder.
#pragma once

#include "extract/extract.hpp"
#include "formats/conda/packages.hpp"
#include "formats/python/lock.hpp"

namespace cuvet::installer {

// CUVET_CACHE, or else a folder in the user's cache. Empty if there is none.
std::string cache_folder();

// Returns nothing if the wheel was not fetched before, or if its entry is damaged.
std::optional<Inventory> cached_facts(const python::Locked& wheel);
// Does nothing where the cache cannot be written.
void cache_facts(const python::Locked& wheel, const Inventory& facts);
// The same for a conda package.
std::optional<Inventory> cached_facts(const conda::Record& package);
void cache_facts(const conda::Record& package, const Inventory& facts);
// A source release is kept as its core metadata. The first throws IoError.
std::optional<std::string> cached_metadata(const python::Locked& source);
void cache_metadata(const python::Locked& source, std::string_view text);

// These give the facts of a wheel that is known by its file name alone. The second reads a
// site-packages folder that holds that one wheel. They throw IoError.
Inventory read_wheel_file(const std::string& path, const extract::Extractor& extractor);
Inventory read_unpacked_wheel(const std::string& folder, const python::WheelName& name,
                              const extract::Extractor& extractor);

}  // namespace cuvet::installer
