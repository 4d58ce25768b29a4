#include "formats/archive/record.hpp"

#define OPENSSL_SUPPRESS_DEPRECATED  // EVP's digests would link in most of OpenSSL
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "base/csv.hpp"
#include "base/format.hpp"

namespace cuvet::archive {

std::vector<std::string> record_paths(std::string_view text) {
  std::vector<std::string> paths;
  CsvSplitter splitter;
  for (const std::string_view row : split_csv_rows(text)) {
    if (const std::string_view path = splitter.split(row)[0]; !path.empty())
      paths.emplace_back(path);
  }
  return paths;
}

std::string record_digest_and_size(std::string_view content) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
  SHA256_CTX context;
  SHA256_Init(&context);
  SHA256_Update(&context, content.data(), content.size());
  SHA256_Final(sum.data(), &context);
  std::array<unsigned char, 2 * SHA256_DIGEST_LENGTH> base64{};
  EVP_EncodeBlock(base64.data(), sum.data(), SHA256_DIGEST_LENGTH);
  // Wheels use the URL-safe alphabet, and no padding.
  std::string digest(base64.begin(), std::ranges::find(base64, '='));
  std::ranges::replace(digest, '+', '-');
  std::ranges::replace(digest, '/', '_');
  return format("sha256={},{}", digest, content.size());
}

std::string updated_record(std::string_view text, const RecordChanges& changes) {
  std::string updated;
  CsvSplitter splitter;
  for (const std::string_view row : split_csv_rows(text)) {
    const auto fields = splitter.split(row);
    const auto change = changes.find(fields[0]);
    if (change == changes.end()) {
      updated += row;
      continue;
    }
    const size_t line_end = row.find_last_not_of("\r\n") + 1;
    const size_t path_end =
        fields.size() > 1 ? row.rfind(',', splitter.offset_of(fields[1]) - 1) : line_end;
    updated += format("{},{}{}", row.substr(0, path_end), change->second, row.substr(line_end));
  }
  return updated;
}

}  // namespace cuvet::archive
