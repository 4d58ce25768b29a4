#include "advice/mistake.hpp"

#include "base/csv.hpp"
#include "compat/embedded.hpp"

namespace cuvet {

const std::vector<ReasonText>& mistake_texts() {
  static const auto rows = [] {
    std::vector<ReasonText> all;
    for (CsvRows row(embedded_data("flag_mistakes.csv")); row.next();)
      all.push_back({row["code"], row["summary"], row["explanation"]});
    return all;
  }();
  return rows;
}

}  // namespace cuvet
