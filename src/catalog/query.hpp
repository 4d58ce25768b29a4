// A question to the solver, and its answer.
#pragma once

#include <set>

#include "catalog/catalog.hpp"
#include "formats/python/requirements_file.hpp"

namespace cuvet::catalog {

struct Query {
  // Each names a package of the catalog, and holds for the interpreter.
  std::vector<python::Requirement> wants;
  std::vector<python::Requirement> constraints{};  // They bind a package, but do not ask for it.
  std::vector<python::Requirement> others{};       // on packages of which the catalog has no facts
  std::vector<python::Direct> addresses{};         // of packages of which it has no facts either
  std::set<std::string> provided{};                // families that come from an address
  Interpreter interpreter{};
  std::vector<std::string> tags{};                   // of PyTorch's indexes that pip is told to use
  bool tags_only = false;                            // One of those replaces PyPI.
  std::vector<python::IndexOption> torch_indexes{};  // as the user wrote them
  bool pypi_only = false;
};

struct Choice {
  std::string family;
  const Build* build = nullptr;
  std::vector<std::string> extras{};
  bool moved = false;  // It is not what was asked for.
};
using Selection = std::vector<Choice>;

const Choice* choice_for(const Selection& selection, std::string_view family);
// The family that a requirement is about; empty if the catalog has none.
std::string family_named(const Catalog& catalog, const python::Requirement& requirement);
// Whether a build is one that the requirement names and allows.
bool meets(const Build& build, const python::Requirement& requirement);
// Whether it names one package, as "jax[cuda12]" does and "jax" does not.
bool names_one_package(const Catalog& catalog, const python::Requirement& requirement);
// True for jax and jaxlib, whose GPU code is in a plug-in that the catalog knows under their names.
bool is_front_of_a_family(const Catalog& catalog, const std::string& name);

// The exact requirement that a wheel's address stands for, if the catalog has that wheel's facts.
std::optional<python::Requirement> pin_of_wheel(const Catalog& catalog,
                                                const python::Direct& direct, Platform platform);

// What a loose name means. To pip, "jax" is the CPU build; to someone who names a GPU, it is not.
enum class Names { as_pip_reads_them, for_the_gpu };

// Leaves out the requirements whose markers do not hold.
Query make_query(const Catalog& catalog, const python::Requirements& asked,
                 const Interpreter& interpreter, Names names);

}  // namespace cuvet::catalog
