// The Python that packages will be installed for, and which markers and wheels fit it.
#pragma once

#include "base/version.hpp"
#include "formats/python/requirement.hpp"

namespace cuvet::python {

enum class Platform { linux_x86_64, linux_aarch64, windows_x86_64 };
// "linux-x86_64"
const char* name_of(Platform platform);

struct Interpreter {
  uint32_t python = 0;  // the N of Python 3.N
  Platform platform = Platform::linux_x86_64;
  std::optional<Version> glibc{};  // Without one, every manylinux wheel fits.

  // Also takes the names that pip and uv use, such as win_amd64. A manylinux tag sets the glibc
  // too. Throws UsageError.
  void set_platform(std::string_view text);
  std::string python_text() const { return "3." + std::to_string(python); }
  // Whether it meets a requires-python.
  bool meets(const std::string& requires_python) const;
  // True unless the marker surely fails, here and with these extras.
  bool holds(std::string_view marker, const std::vector<std::string>& extras = {}) const;
  // `tags` are a wheel's: "cp311-abi3-manylinux_2_28_x86_64".
  bool can_install(std::string_view tags) const;
};

// Whether a wheel with these tags is for that platform, or for any.
bool is_for_platform(std::string_view tags, Platform platform);
// The oldest glibc that such a wheel takes, if it is a manylinux one.
std::optional<Version> glibc_of(std::string_view tags);
// Whether one of the others is for the same Python and CPU and a later glibc. An installer prefers
// that wheel, and its contents may differ: the one for the older glibc is often a CPU build.
bool is_outranked(std::string_view tags, const std::vector<std::string>& others);

}  // namespace cuvet::python
