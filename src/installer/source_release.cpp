#include "installer/source_release.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "extract/texts.hpp"
#include "installer/fact_cache.hpp"
#include "model/tree.hpp"
#include "platform/fs_path.hpp"
#include "platform/paths.hpp"

namespace cuvet::installer {
namespace {

constexpr uint64_t kLargestSourceBytes = 100 * kMiB;
// The cache holds a release's own metadata, after this line if it has CUDA sources.
constexpr std::string_view kNeedsCuda = "Requires-External: CUDA\n";
// This one follows if its setup.py has PyTorch compile CUDA code, which the release may lack.
constexpr std::string_view kNeedsTorch = "Requires-External: torch\n";

// `folder` holds one unpacked release, at a depth that is uv's own affair.
std::optional<std::string> metadata_under(const std::string& folder) {
  std::string own_path;
  std::string egg_path;
  std::string setup_path;
  bool has_cuda_sources = false;
  const auto keep_outermost = [](std::string& kept, const std::string& path) {
    if (kept.empty() || path.size() < kept.size()) kept = path;
  };
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(platform::fs_path(folder))) {
    if (entry.is_symlink() || !entry.is_regular_file()) continue;
    const std::string path = entry.path().generic_string();
    has_cuda_sources |= path.ends_with(".cu");
    if (path.ends_with("/setup.py")) keep_outermost(setup_path, path);
    if (path.ends_with("/PKG-INFO")) keep_outermost(own_path, path);
    if (path.ends_with(".egg-info/requires.txt")) keep_outermost(egg_path, path);
  }
  if (own_path.empty()) return std::nullopt;
  const std::string own = platform::read_input(own_path, 16 * kMiB);
  const bool needs_the_egg = !egg_path.empty() && !contains(own, "\nRequires-Dist:");
  const std::string setup = setup_path.empty() ? "" : platform::read_input(setup_path, 16 * kMiB);
  const bool needs_torch = contains(setup, has_cuda_sources ? "cpp_extension" : "CUDAExtension(");
  return std::string(has_cuda_sources ? kNeedsCuda : "") +
         std::string(needs_torch ? kNeedsTorch : "") +
         (needs_the_egg ? requirements_of_egg_info(platform::read_input(egg_path, kMiB)) : "") +
         own;
}

std::string repository_in(std::string_view metadata) {
  constexpr std::string_view kHost = "https://github.com/";
  for (const std::string_view line : split(metadata.substr(0, metadata.find("\n\n")), '\n')) {
    const size_t at = line.find(kHost);
    if (at == std::string_view::npos ||
        !(line.starts_with("Home-page:") || line.starts_with("Project-URL:")))
      continue;
    const auto parts = split_any(line.substr(at + kHost.size()), "/#?@ \r");
    if (parts.size() >= 2) return format("{}{}/{}", kHost, parts[0], parts[1]);
  }
  return "";
}

}  // namespace

std::string requirements_of_egg_info(std::string_view text) {
  std::string lines;
  std::vector<std::string> conditions;
  for (const std::string_view raw : split_any(text, "\r\n")) {
    const std::string_view line = trim(raw);
    if (line.starts_with('[') && line.ends_with(']')) {
      // A section is "[extra]", "[:marker]" or "[extra:marker]".
      const std::string_view section = line.substr(1, line.size() - 2);
      const size_t colon = std::min(section.find(':'), section.size());
      conditions.clear();
      if (colon > 0) conditions.push_back(format("extra == '{}'", section.substr(0, colon)));
      if (colon < section.size()) conditions.push_back(format("({})", section.substr(colon + 1)));
    } else if (!line.empty()) {
      lines += format("Requires-Dist: {}{}{}\n", line, conditions.empty() ? "" : "; ",
                      shortened(join(conditions, " and "), 500));
    }
  }
  return lines;
}

std::optional<SourceRelease> read_source_release(const python::Locked& source, const Uv* uv,
                                                 const python::Requirements& asked) try {
  if (source.address.empty() || source.size > kLargestSourceBytes) return std::nullopt;
  std::optional<std::string> text = cached_metadata(source);
  if (!text && uv != nullptr) {
    const platform::TemporaryFolder folder;
    uv->unpack_source(source, asked, folder.path());
    text = metadata_under(folder.path());
    if (text) cache_metadata(source, *text);
  }
  if (!text) return std::nullopt;
  SourceRelease release{
      {}, text->starts_with(kNeedsCuda), contains(*text, kNeedsTorch), repository_in(*text)};
  for (const std::string& line : extract::read_metadata(*text).requirements) {
    if (auto need = python::Requirement::parse(line)) release.needs.push_back(std::move(*need));
  }
  return release;
} catch (const Error&) {
  return std::nullopt;
} catch (const std::filesystem::filesystem_error&) {
  return std::nullopt;
}

}  // namespace cuvet::installer
