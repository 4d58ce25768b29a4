// Tags are those of
// https://packaging.python.org/en/latest/specifications/platform-compatibility-tags/
#include "formats/python/interpreter.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/error.hpp"
#include "base/per_thread.hpp"
#include "base/text.hpp"

namespace cuvet::python {
namespace {

std::vector<std::string_view> platform_tags(std::string_view tags) {
  return split(tags.substr(tags.rfind('-') + 1), '.');
}

std::optional<Version> glibc_of_tag(std::string_view tag) {
  const size_t at = tag.find("manylinux");
  if (at == std::string_view::npos) return std::nullopt;
  const auto parts = split(tag.substr(at), '_');
  if (parts[0] == "manylinux1") return Version{2, 5};
  if (parts[0] == "manylinux2010") return Version{2, 12};
  if (parts[0] == "manylinux2014") return Version{2, 17};
  return parts.size() < 3 ? std::nullopt : Version::parse(format("{}.{}", parts[1], parts[2]));
}

bool evaluate_marker(const Interpreter& interpreter, std::string_view marker,
                     const std::vector<std::string>& extras) {
  const bool windows = interpreter.platform == Platform::windows_x86_64;
  const char* machine = interpreter.platform == Platform::linux_aarch64 ? "aarch64" : "x86_64";
  std::map<std::string_view, std::string> values{
      {"python_version", interpreter.python_text()},
      {"python_full_version", interpreter.python_text() + ".99"},
      {"sys_platform", windows ? "win32" : "linux"},
      {"platform_system", windows ? "Windows" : "Linux"},
      {"os_name", windows ? "nt" : "posix"},
      {"platform_machine", windows ? "AMD64" : machine},
      {"implementation_name", "cpython"},
      {"platform_python_implementation", "CPython"}};
  values["extra"] = join(extras, ",");
  return marker_holds(marker, values).value_or(true);
}

}  // namespace

const char* name_of(Platform platform) {
  return std::array{"linux-x86_64", "linux-aarch64",
                    "windows-x86_64"}[static_cast<size_t>(platform)];
}

void Interpreter::set_platform(std::string_view text) {
  const std::string name = lower(text);
  const bool arm = contains(name, "aarch64") || contains(name, "arm64");
  const bool x86 = contains(name, "x86_64") || contains(name, "x86-64") ||
                   contains(name, "amd64") || name.ends_with("-64");
  if (name == "windows" || name == "win" || name == "win32" || name == "win64" ||
      ((name.starts_with("win") || contains(name, "windows")) && x86)) {
    platform = Platform::windows_x86_64;
  } else if (name == "linux" ||
             (contains(name, "linux") && !contains(name, "musl") && (arm || x86))) {
    platform = arm ? Platform::linux_aarch64 : Platform::linux_x86_64;
  } else {
    throw UsageError(
        format("--platform takes linux-x86_64, linux-aarch64, windows-x86_64 or a tag "
               "such as manylinux_2_28_x86_64, not '{}'",
               text));
  }
  glibc = glibc_of_tag(name);
}

bool Interpreter::meets(const std::string& requires_python) const {
  auto& known = per_thread([] { return std::map<std::string, Specifier>(); });
  const Specifier& versions = known.try_emplace(requires_python, requires_python).first->second;
  // Its patch is not known, so either the first or the last will do.
  return versions.allows(Release{.numbers = {3, python, 99}}) ||
         versions.allows(Release{.numbers = {3, python}});
}

bool Interpreter::holds(std::string_view marker, const std::vector<std::string>& extras) const {
  if (marker.empty()) return true;
  // Most of a large package's markers are of this kind.
  if (extras.empty() && marker.starts_with("extra ==") && !contains(marker, " or")) return false;
  // A package's releases repeat the same few markers.
  auto& known = per_thread([] { return std::unordered_map<std::string, bool>(); });
  std::string key{static_cast<char>(python), static_cast<char>(platform)};
  for (const std::string& extra : extras) key.append(extra).push_back(',');
  const auto [answer, is_new] = known.try_emplace(key.append(marker));
  if (is_new) answer->second = evaluate_marker(*this, marker, extras);
  return answer->second;
}

bool Interpreter::can_install(std::string_view tags) const {
  const auto parts = split(tags, '-');
  if (parts.size() != 3 || !is_for_platform(tags, platform) || (glibc && glibc_of(tags) > glibc))
    return false;
  const std::string_view abi = parts[1];
  return std::ranges::any_of(split(parts[0], '.'), [&](std::string_view tag) {
    if (!tag.starts_with("py3") && !tag.starts_with("cp3")) return false;
    const uint64_t minor = parse_unsigned(tag.substr(3)).value_or(0);
    if (tag.starts_with("py") || abi.starts_with("abi3")) return minor <= python;
    return minor == python && !abi.ends_with('t');
  });
}

bool is_for_platform(std::string_view tags, Platform platform) {
  return std::ranges::any_of(platform_tags(tags), [&](std::string_view tag) {
    if (tag == "any") return true;
    if (platform == Platform::windows_x86_64) return tag == "win_amd64";
    return (tag.starts_with("linux") || tag.starts_with("manylinux")) &&
           tag.ends_with(platform == Platform::linux_aarch64 ? "_aarch64" : "_x86_64");
  });
}

bool is_outranked(std::string_view tags, const std::vector<std::string>& others) {
  const std::string_view python = tags.substr(0, tags.rfind('-') + 1);
  return std::ranges::any_of(others, [&](const std::string& other) {
    return other != tags && other.starts_with(python) &&
           other.ends_with("_aarch64") == tags.ends_with("_aarch64") && glibc_of(tags) &&
           glibc_of(other) > glibc_of(tags);
  });
}

std::optional<Version> glibc_of(std::string_view tags) {
  std::optional<Version> oldest;
  for (const std::string_view tag : platform_tags(tags)) {
    const auto version = glibc_of_tag(tag);
    if (version && (!oldest || version < oldest)) oldest = version;
  }
  return oldest;
}

}  // namespace cuvet::python
