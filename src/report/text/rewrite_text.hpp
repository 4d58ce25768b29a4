#pragma once

#include "report/text/page.hpp"
#include "rewrite/rewrite.hpp"

namespace cuvet::report {

void write_rewrite(Page& page, const rewrite::RewriteResult& result);

}  // namespace cuvet::report
