#include "base/csv.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cuvet::inline base {

void split_csv_line(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  fields.clear();
  for (;;) {
    size_t end = line.find(separator);
    std::string_view field = trim(line.substr(0, end));
    if (field.starts_with('"')) {
      const size_t open = line.find('"');
      size_t close = line.find('"', open + 1);
      while (close < line.size() - 1 && line[close + 1] == '"') close = line.find('"', close + 2);
      if (close != std::string_view::npos) {
        field = line.substr(open + 1, close - open - 1);
        end = line.find(separator, close);
      }
    }
    fields.push_back(field);
    if (end == std::string_view::npos) return;
    line.remove_prefix(end + 1);
  }
}

CsvRows::CsvRows(std::string_view text) : rest_(text) {
  next();
  columns_ = fields_;
}

bool CsvRows::next() {
  if (rest_.empty()) return false;
  const size_t end = std::min(rest_.find('\n'), rest_.size() - 1);
  split_csv_line(rest_.substr(0, end + 1), ',', fields_);
  rest_.remove_prefix(end + 1);
  return true;
}

std::string_view CsvRows::operator[](std::string_view column) const {
  const auto index = static_cast<size_t>(std::ranges::find(columns_, column) - columns_.begin());
  if (index >= fields_.size() || index == columns_.size()) {
    throw Error(format("a table row lacks the column {}", column));
  }
  return fields_[index];
}

}  // namespace cuvet::inline base
