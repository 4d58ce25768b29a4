#include "compat/reason.hpp"

#include <algorithm>
#include <array>

#include "base/csv.hpp"
#include "base/error.hpp"
#include "compat/embedded.hpp"

namespace cuvet {

const std::vector<ReasonText>& reason_texts() {
  static const auto texts = [] {
    std::vector<ReasonText> rows;
    for (CsvRows row(embedded_data("reasons.csv")); row.next();) {
      rows.push_back({row["code"], row["summary"], row["explanation"]});
    }
    return rows;
  }();
  return texts;
}

std::string_view Reason::summary() const {
  const auto found = std::ranges::find(reason_texts(), code, &ReasonText::code);
  if (found == reason_texts().end()) throw Error(format("data/reasons.csv lacks {}", code));
  return found->summary;
}

const char* name_of(Basis basis) {
  return std::array{"measured", "documented", "inferred"}[static_cast<size_t>(basis)];
}

}  // namespace cuvet
