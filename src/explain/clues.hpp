// The values that a log names: its GPU, versions, libraries and paths.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace cuvet::explain {

// By the names that data/README.md lists. Each is still untrusted.
struct Clues : std::map<std::string, std::string, std::less<>> {
  // Empty where the log has no such clue.
  std::string value(std::string_view name) const {
    const auto found = find(name);
    return found == end() ? "" : found->second;
  }
};

// Those of data/clues.csv first, and then those that the shape of the text gives.
Clues read_clues(std::string_view log);
// The fixed parts of that table's patterns.
std::vector<std::string> clue_phrases();

}  // namespace cuvet::explain
