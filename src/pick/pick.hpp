#pragma once

#include "catalog/evaluate.hpp"
#include "cuvet/verdict.hpp"
#include "model/finding.hpp"
#include "model/target.hpp"
#include "project/project.hpp"

namespace cuvet::pick {

struct PickOptions {
  catalog::Interpreter interpreter{};
  bool pypi_only = false;
  Installer installer = Installer::pip;
  bool as_constraints = false;
  bool alternatives = true;
};

struct Picked {
  std::string name;
  std::string version;  // without the tag of its index
  std::string tag{};
  std::optional<std::string> index{};
  Verdict verdict = Verdict::no_device_code;
  catalog::Source source = catalog::Source::read;
  bool moved = false;        // it is not what the requirements allow
  std::string instead_of{};  // what pip would have taken, if that is something else
  std::string why{};         // that will not do
  size_t series_behind = 0;  // how far it lies behind that
};

enum class Answer { found, nothing_runs, unknown };

// A line of the project that keeps it from running.
struct LineChange {
  std::string file;
  size_t number = 0;
  std::string from;  // empty if a line is to be added
  std::string to;    // empty if the line is to go
};

struct Pick {
  Answer answer = Answer::unknown;
  std::vector<Target> targets{};
  catalog::Interpreter interpreter{};
  std::string date{};
  bool resolved = false;            // An installer or a lock has confirmed the set.
  bool needs_an_installer = false;  // The set requires packages that the catalog does not know.
  std::vector<Action> command{};    // It works with the project as it is.
  Setting setting{};                // that the command is written for
  std::string solver = "uv";        // the program that resolved it
  std::optional<Remedy> then{};     // a setting that the set needs
  std::vector<LineChange> changes{};
  std::vector<Action> command_after_changes{};
  std::vector<std::string> pyproject_lines{};         // They make a uv project take the same set.
  std::vector<Picked> packages{};                     // that the command names
  std::map<std::string, std::string> gpu_packages{};  // all that were judged, with their versions
  std::vector<std::string> moved_pins{};  // the requirements that the command does not keep
  std::string min_driver{};
  bool compiles_at_start = false;  // Ordinary use has the driver compile PTX.
  std::optional<std::vector<std::string>> constraints{};  // the lines of that file, if asked for
  std::vector<std::string> reasons{};  // why there is no command, or none that is sure
  std::vector<Remedy> alternatives{};
  std::vector<std::string> not_looked_at{};  // passed on to the installer as they were
  std::vector<std::string> from_source{};    // The installer builds these, and cuvet read none.
  std::vector<python::Requirement> to_compile{};  // the source releases that are extensions
  std::map<std::string, std::string> incomplete_sources{};  // as in installer::Gathered
  std::vector<std::string> notes{};
};

// From the catalog alone: the newest releases that fit each other and run on every target, or the
// nearest to the pins.
Pick pick(const catalog::Catalog& catalog, const project::Project& project,
          const std::vector<Target>& targets, const PickOptions& options);

// The same with an evaluator for those targets, which remembers sets from one question to the next.
Pick pick(const catalog::Catalog& catalog, const project::Project& project,
          const std::vector<Target>& targets, const PickOptions& options,
          catalog::Evaluator& evaluator);

}  // namespace cuvet::pick
