#pragma once

#include "judge/result.hpp"

namespace cuvet {

// Gives each of a file's findings its remedies, cheapest first.
void add_remedies(FileResult& result, const Target& target);

std::string repair_command_line(const std::string& path, const std::vector<std::string>& gpus,
                                const DriverInfo& driver);

// "12.8 or later", "8.0 to 12.9"; empty for a GPU that the tables lack.
std::string toolkit_range(Capability cc);

}  // namespace cuvet
