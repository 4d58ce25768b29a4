// What was found in one file, in the shape that its archives have. scan.cpp flattens it.
#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "source/scan.hpp"

namespace cuvet::source {

struct Contents;

struct Member {
  bool is_folder = false;
  std::string link;                    // of a symbolic link
  std::shared_ptr<Contents> contents;  // shared by hard links; null for a file of no interest
};

using Members = std::map<std::string, Member, std::less<>>;

struct ContainerImage {
  std::string name;
  Environment environment;
  Members root;
};

struct Contents {
  std::optional<FileInventory> file;  // a binary, or the problem that stopped an archive
  std::string text;                   // of a manifest or the like
  bool is_archive = false;
  bool is_static_library = false;
  bool is_zip = false;
  bool is_blank = false;  // it starts with zeros, as the tar of an empty layer does
  Members members;
  std::vector<ContainerImage> images;
};

// Enough of a file's start to tell what it is.
constexpr uint64_t kStartBytes = 4096;

// Whether a file that starts so is a binary or an archive, or is named as one and damaged.
bool is_worth_reading(std::string_view name, Bytes start);

// Reads one file on disk and everything nested in it, within that file's limits.
std::shared_ptr<Contents> read_contents(const std::string& path, Bytes bytes,
                                        const ScanOptions& options);

std::shared_ptr<Contents> problem_contents(std::string path, Problem problem);

}  // namespace cuvet::source
