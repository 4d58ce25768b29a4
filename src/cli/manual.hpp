#pragma once

#include <string>
#include <string_view>

namespace cuvet::cli {

// The man page ("man") or shell completions ("bash", "zsh", "fish"), from the commands themselves.
std::string generated_manual(std::string_view kind);

}  // namespace cuvet::cli
