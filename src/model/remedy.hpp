// A remedy is a value: what it is for, and the actions that carry it out. Only report/ puts one
// into words and into a command for the user's shell.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/host.hpp"
#include "base/version.hpp"
#include "model/advice.hpp"

namespace cuvet::inline model {

enum class Installer { pip, uv, conda };

// An action whose fields are empty has no command, and leaves the details to the user.
namespace action {

struct Install {
  std::vector<std::string> arguments{};  // requirements and options, not yet quoted
  Installer installer = Installer::pip;
  bool operator==(const Install&) const = default;
};
struct Uninstall {
  std::vector<std::string> packages{};
  Installer installer = Installer::pip;
  bool operator==(const Uninstall&) const = default;
};
struct Rebuild {
  std::string flags{};  // for the compiler or the tool that the advice names
  bool operator==(const Rebuild&) const = default;
};
struct UpdateDriver {
  bool operator==(const UpdateDriver&) const = default;
};
struct SetVariable {
  std::string name;
  std::string value;
  bool operator==(const SetVariable&) const = default;
};
struct UnsetVariables {
  std::vector<std::string> names;
  bool operator==(const UnsetVariables&) const = default;
};
// Puts folders at the front of LD_LIBRARY_PATH.
struct AddLibraryFolders {
  enum class Base { none, site_packages, conda_prefix };
  std::vector<std::string> folders;
  Base base = Base::none;  // which the folders lie under
  bool operator==(const AddLibraryFolders&) const = default;
};
// A change to the user's own script or settings, such as a flag for docker run.
struct Configure {
  std::string setting{};
  bool operator==(const Configure&) const = default;
};
struct Run {
  std::vector<std::string> words{};  // not yet quoted
  bool operator==(const Run&) const = default;
};
// A line of cuvet's own code or tables that is already written for the shell.
struct RunLine {
  std::string line;
  bool operator==(const RunLine&) const = default;
};

}  // namespace action

// These are in the order of their effort, the least first.
using Action =
    std::variant<action::Configure, action::SetVariable, action::UnsetVariables,
                 action::AddLibraryFolders, action::Run, action::RunLine, action::Uninstall,
                 action::Install, action::UpdateDriver, action::Rebuild>;

enum class Effort { setting, command, install, driver, rebuild };

// What a remedy applies to, in a report on several packages or nodes.
struct Scope {
  enum class Nodes { unsaid, all, listed, with_architectures };
  std::string package{};
  Nodes nodes = Nodes::unsaid;
  std::vector<std::string> places{};  // those nodes or architectures
  bool operator==(const Scope&) const = default;
};

// Where a command is to be typed, and the environment that it is to change.
struct Setting {
  Shell shell = kOwnShell;
  std::vector<std::string> python{};  // the words that start it; empty for the active one
  bool uses_uv = false;               // in place of pip, which the environment may lack
  std::string conda = "conda";        // or mamba, or micromamba; empty if none is installed
  std::string conda_prefix{};         // empty for the active environment
  bool operator==(const Setting&) const = default;
};

struct Remedy {
  Advice advice = Advice::from_table;
  std::vector<Action> actions{};     // in the order in which they are taken; never empty
  std::vector<std::string> names{};  // of the packages, versions and files that it speaks of
  Scope scope{};
  std::vector<std::string> moved_pins{};  // the user's requirements that it does not keep
  std::vector<Remedy> alternatives{};     // to a step of a plan
  Setting setting{};
  std::optional<Version> toolkit{};  // One that it asks for. Reports add the line that installs it.

  // The action that takes the most effort, which gives the remedy its kind.
  const Action& main_action() const;
  Effort effort() const;
  bool operator==(const Remedy&) const = default;
};

// Both the judge of files and `doctor` give these.
Remedy allow_jit();
Remedy use_cubins();

}  // namespace cuvet::inline model
