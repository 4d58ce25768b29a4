#pragma once

#include <optional>
#include <string_view>

#include "formats/object/host_file.hpp"

namespace cuvet::inline model {

// The CPU of a machine. Nothing where it is not known, and any file then suits it.
using Cpu = std::optional<object::Machine>;

// x86-64 or arm64, as uname, Docker, Debian, conda or Windows spell them; else nothing.
Cpu parse_cpu(std::string_view text);
// "x86-64" or "arm64", as people say it.
const char* cpu_label(object::Machine machine);

}  // namespace cuvet::inline model
