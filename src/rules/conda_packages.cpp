#include "rules/conda_packages.hpp"

#include "base/csv.hpp"
#include "base/text.hpp"
#include "rules/embedded.hpp"
#include "rules/tables.hpp"

namespace cuvet::rules {

CondaRole conda_role(std::string_view name) {
  static const auto rows = [] {
    std::vector<std::pair<std::string, CondaRole>> table;
    for (CsvRows row(embedded_data("conda_packages.csv")); row.next();) {
      if (row["role"].empty()) continue;
      table.emplace_back(row["pattern"], row["role"] == "keeps_cuda_out" ? CondaRole::keeps_cuda_out
                                         : row["role"] == "sets_cuda_version"
                                             ? CondaRole::sets_cuda_version
                                             : CondaRole::part_of_cuda);
    }
    // A library comes with packages such as libcudnn, libcudnn-dev and libcublas-static.
    for (const CudaLibrary& library : cuda_libraries()) {
      for (const char* lead : {"", "lib"}) {
        for (const char* ending : {"", "-dev", "-static"})
          table.emplace_back(lead + std::string(library.conda_package) + ending,
                             CondaRole::part_of_cuda);
      }
    }
    return table;
  }();
  for (const auto& [pattern, role] : rows) {
    if (wildcards_match(pattern, name)) return role;
  }
  return CondaRole::none;
}

std::vector<std::string_view> compilers_needed_by(std::string_view name) {
  for (CsvRows row(embedded_data("conda_packages.csv")); row.next();) {
    if (row["pattern"] == name) return split_any(row["also_needs"], " ");
  }
  return {};
}

}  // namespace cuvet::rules
