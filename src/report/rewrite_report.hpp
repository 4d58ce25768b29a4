#pragma once

#include "report/page.hpp"
#include "rewrite/rewrite.hpp"

namespace cuvet {

void write_rewrite(Page& page, const RewriteResult& result);
std::string rewrite_json(const RewriteResult& result);

}  // namespace cuvet
