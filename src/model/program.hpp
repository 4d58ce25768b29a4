// What the facts add up to: who owns each file, and what it loads. It holds no target.
#pragma once

#include <deque>

#include "model/inventory.hpp"

namespace cuvet::inline model {

struct Part;

// How the loader comes to look in a folder.
enum class Via {
  rpath,
  library_path,
  runpath,
  configuration,
  default_folder,
  own_folder,
  program_folder,
  path_variable,
  own_path,
  nvidia_folders,
  torch_folder,
  imported_first,
};

// A library that a file loads.
struct Dependency {
  std::string name;
  bool at_run_time = false;  // opened with dlopen
  const Part* file = nullptr;
  Via via = Via::default_folder;
  std::string folder{};                 // that it was found in
  const Part* shadowed = nullptr;       // the next copy of a CUDA library on the search path
  std::vector<std::string> searched{};  // for a CUDA library that is missing

  // "RUNPATH (/opt/app/lib)"
  std::string found_by() const;
};

struct Links {
  std::vector<Dependency> dependencies;
  std::vector<const Part*> loads_with{};  // everything in its process, if nothing else loads it
};

// One file, as a part of what the user named.
struct Part {
  SharedFacts facts;
  Place place;
  const Tree* tree = nullptr;
  std::string real_path{};  // where its links lead, for a program or a copy of libcuda
  std::string package{};
  std::optional<std::string> python_root{};  // its site-packages with a final slash; "" in a wheel
  bool is_dependency = false;    // the loader led to it; it is not among the given paths
  std::optional<Links> links{};  // where they were followed

  std::string shown() const { return place.location.str(); }
  bool in_static_library() const { return tree->kind == Tree::Kind::static_library; }
};

// Parts point to one another and to the trees, so a program stays where it was made.
struct Program {
  std::vector<Tree> trees;
  std::deque<Part> parts;     // those of the inventory first, in its order
  bool links_wanted = false;  // outside container images too

  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  bool has_problem() const;
};

// The first versioned symbol that `file` takes from the library `name` and that `library` lacks.
const object::Import* lacks_import(const FileFacts& file, std::string_view name,
                                   const FileFacts& library);

}  // namespace cuvet::inline model
