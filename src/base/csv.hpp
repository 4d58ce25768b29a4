#pragma once

#include <string_view>
#include <vector>

namespace cuvet::inline base {

// Splits one line into `fields`. Quotes round a field and the spaces outside them are dropped; a
// doubled quote inside stays doubled.
void split_csv_line(std::string_view line, char separator, std::vector<std::string_view>& fields);

// Walks a table with a header line, such as those under data/.
class CsvRows {
 public:
  explicit CsvRows(std::string_view text);

  bool next();
  std::string_view operator[](std::string_view column) const;

 private:
  std::string_view rest_;
  std::vector<std::string_view> columns_;
  std::vector<std::string_view> fields_;
};

}  // namespace cuvet::inline base
