// What a scan found. It holds no file contents, and outlives the bytes that it was read from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compat/reason.hpp"
#include "fatbin/module.hpp"
#include "object/host_file.hpp"

namespace cuvet {

// Why a file could not be read in full.
struct Problem {
  Reason reason;
  std::string message;
};

struct RuntimeUse {
  enum class Link { linked_in, needed, itself };
  Link link = Link::linked_in;
  std::optional<Version> version;
  bool minor_known = true;  // libcudart.so.12 tells only the major version

  std::string version_text() const;
};

// Modules that every driver treats alike, so that each rule runs once for all of them.
struct ModuleSet {
  std::vector<size_t> members;
};

struct FileInventory {
  std::string path;    // as shown: demo.whl!demo/_ops.so
  std::string format;  // elf, pe, coff, fatbin, cubin, ptx, text or other
  uint64_t size = 0;
  HostKind kind = HostKind::none;
  Machine machine = Machine::other;
  Linkage linkage;
  std::optional<RuntimeUse> runtime;
  std::vector<Module> modules;
  std::vector<ModuleSet> sets;
  std::optional<Problem> problem;

  bool is_windows() const { return format == "pe" || format == "coff"; }
  const Module& first_of(const ModuleSet& set) const { return modules[set.members.front()]; }
  // The name that the loader knows it by.
  std::string_view library_name() const;
  // Rebuilds `sets` after modules have changed.
  void group_modules();
  // Runs `work`, and keeps the first damage, limit or I/O error as `problem`.
  void guarded(const std::function<void()>& work);
};

struct Inventory {
  std::vector<FileInventory> files;
};

}  // namespace cuvet
