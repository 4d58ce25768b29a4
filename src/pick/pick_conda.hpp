// `pick` for conda: it solves, cuvet judges the builds, and the cure is a few more specs.
#pragma once

#include "installer/gather.hpp"
#include "pick/pick.hpp"
#include "project/conda_project.hpp"

namespace cuvet::pick {

Pick pick_conda(catalog::Catalog& catalog, const project::CondaProject& project,
                const std::vector<Target>& targets, const PickOptions& options,
                const installer::Network& network);

}  // namespace cuvet::pick
