// A catalog on disk. It starts with a 12-byte mark, and the version and the size of the index as
// little-endian u32s. The rest is zstd frames: the index, a frame for each package, and the facts
// of the wheels. So only the packages and wheels that a question touches are expanded.
//
// In version 1 the index holds the packages too, and a wheel is known only by its version.
#pragma once

#include "base/bytes.hpp"
#include "base/lazy.hpp"
#include "model/inventory.hpp"

namespace cuvet::store {

constexpr uint32_t kCatalogVersion = 2;

// A release that the index had when the catalog was made, whether it was read or not.
struct ListedRelease {
  std::string version;
  std::string requires_python{};
  std::vector<std::string> tags{};  // of each of its wheels
};

// A wheel that was read. Its facts stand for the release's wheels for other Pythons.
struct StoredWheel {
  std::string version;
  std::string tags;
  std::string sha256{};                     // in hex; empty where it is not known
  std::vector<std::string> requirements{};  // as written
  bool has_cuda = false;
  std::string framework{};   // the package whose libraries it links to, or empty
  std::string_view frame{};  // of its facts
  // These say where that frame lies. Wheels with the same facts share one.
  uint64_t frame_start = 0;
  uint64_t frame_bytes = 0;
};

struct StoredPackage {
  std::vector<ListedRelease> listed;
  std::vector<StoredWheel> wheels;
};

struct CatalogHeader {
  std::string date;
  std::optional<std::string> index{};  // where its wheels are, if not on PyPI
  uint32_t python = 0;                 // the N of the Python 3.N whose wheels were read
  uint32_t rules = 1;                  // the revision of the rules that its facts were cut down for
};

struct CatalogFile {
  CatalogHeader header;
  // Each throws MalformedInput or LimitReached when it is first read.
  std::map<std::string, Lazy<StoredPackage>> packages;
};

bool is_catalog(Bytes start);
std::string write_catalog(const CatalogHeader& header,
                          std::map<std::string, StoredPackage> packages);
// The result views `bytes`. Throws MalformedInput or LimitReached.
CatalogFile read_catalog(Bytes bytes);

// Unlike saved facts, these keep how often a set lists each of its modules.
std::string write_wheel_facts(const Inventory& inventory);
Inventory read_wheel_facts(std::string_view frame);

}  // namespace cuvet::store
