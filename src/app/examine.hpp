// The one diagnosis behind `doctor`, `explain` and `run`: what is wrong with these files here.
#pragma once

#include "app/python_environment.hpp"
#include "explain/conclusion.hpp"
#include "model/result.hpp"

namespace cuvet::app {

struct Fault {
  Finding finding;        // Its remedies are written for the environment.
  std::string package{};  // "torch 2.8.0"
  std::string file{};
  std::vector<std::string> modules{};  // The top-level Python modules that it bears on.

  bool is_error() const { return finding.severity == Severity::error; }
  explain::Conclusion conclusion() const;
};

struct Examination {
  std::string place;
  std::optional<Target> target{};  // Without one, only what fails on any GPU was looked for.
  std::vector<Fault> problems{};   // errors first
  std::vector<std::pair<std::string, Verdict>> packages{};  // that use CUDA, without NVIDIA's own
  bool has_unread_files = false;
  std::optional<std::pair<std::string, Version>> torch{};  // its label, and its CUDA

  bool has_error() const { return !problems.empty() && problems[0].is_error(); }
};

// `environment` may stand for a single file. `targets` are empty where no GPU is known. Throws
// Error.
Examination examine(const PythonEnvironment& environment, const std::vector<Target>& targets);

}  // namespace cuvet::app
