// `pick` for the packages whose CUDA builds PyPI does not serve.
#pragma once

#include <functional>

#include "catalog/catalog.hpp"
#include "pick/pick.hpp"

namespace cuvet::pick {

using PickFor = std::function<Pick(const project::Project&)>;

struct Question {
  const catalog::Catalog& catalog;
  const project::Project& project;
  const std::vector<Target>& targets;
  const PickOptions& options;
  const PickFor& pick_for;  // It answers from the project's own indexes.
};

// The build of PyTorch in an answer, or null.
const catalog::Build* torch_of(const Pick& pick, const Question& question);
// The builds of PyTorch that the project allows and that have cubins for every target, the newest
// first. Only those that pass `is_wanted` are judged, and at most `most` are returned.
std::vector<const catalog::Build*> usable_torches(
    const Question& question, const std::function<bool(const catalog::Build&)>& is_wanted,
    size_t most);
// Adds a requirement as if it were typed.
void require(project::Project& project, const std::string& text);

// Prefers the wheels that their projects have prebuilt, and else gives the steps of a build.
Pick pick_with_extensions(const catalog::Catalog& catalog, project::Project project,
                          const std::vector<Target>& targets, const PickOptions& options,
                          const PickFor& pick_for);

}  // namespace cuvet::pick
