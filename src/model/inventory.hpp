// What a scan found. It holds no file contents, and outlives the bytes that it was read from.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "formats/fatbin/module.hpp"
#include "formats/object/host_file.hpp"
#include "model/reason.hpp"
#include "model/tree.hpp"

namespace cuvet::inline model {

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

// NVRTC, nvJitLink or ptxas.
struct Compiler {
  std::string name;
  Version version;
};

struct Place {
  std::optional<size_t> tree;  // in the inventory; nothing for a file on disk
  std::string location;        // its path there
  bool in_static_library = false;
  std::optional<std::string> python_root;  // its site-packages with a final slash, or "" in a wheel
  std::string on_disk;                     // the file that holds it, or itself
  bool rewritable = true;                  // only static libraries and zips lie between that and it
};

// A library that a file loads. Files are given by their index in the inventory.
struct Dependency {
  std::string name;
  bool at_run_time = false;  // opened with dlopen
  std::optional<size_t> file;
  std::string found_by;               // "RUNPATH (/opt/app/lib)"
  std::optional<size_t> shadowed;     // the next copy of a CUDA library on the search path
  std::vector<std::string> searched;  // for a CUDA library that is missing
};

struct FileInventory {
  std::string path;    // as shown: demo.whl!demo/_ops.so
  std::string format;  // elf, pe, coff, fatbin, cubin, ptx, text, archive, folder or other
  uint64_t size = 0;
  object::HostKind kind = object::HostKind::none;
  object::Machine machine = object::Machine::other;
  object::Linkage linkage;
  std::optional<RuntimeUse> runtime;
  std::vector<fatbin::Module> modules;
  std::vector<ModuleSet> sets;
  std::optional<Problem> problem;
  std::optional<Compiler> compiler;

  Place place;
  std::string package;
  bool is_dependency = false;  // the loader led to it; it is not among the given paths
  std::optional<std::vector<Dependency>> dependencies;  // where they were followed
  std::vector<size_t> loads_with;  // everything in its process, if nothing else loads it

  bool is_windows() const { return format == "pe" || format == "coff"; }
  const fatbin::Module& first_of(const ModuleSet& set) const {
    return modules[set.members.front()];
  }
  // The name that the loader knows it by.
  std::string_view library_name() const;
  // Rebuilds `sets` after modules have changed.
  void group_modules();
  // Runs `work`, and keeps the first damage, limit or I/O error as `problem`.
  void guarded(const std::function<void()>& work);
};

struct Inventory {
  std::deque<FileInventory> files;  // adding one moves none
  std::vector<Tree> trees;

  bool has_problem() const;
};

// Whether the file has anything to do with CUDA.
bool uses_cuda(const FileInventory& file);

}  // namespace cuvet::inline model
