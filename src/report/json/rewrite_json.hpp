#pragma once

#include "rewrite/rewrite.hpp"

namespace cuvet::report {

std::string rewrite_json(const rewrite::RewriteResult& result);

}  // namespace cuvet::report
