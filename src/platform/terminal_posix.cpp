#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "platform/posix.hpp"
#include "platform/terminal.hpp"

namespace cuvet::platform {
namespace {

int descriptor_of(Stream stream) {
  return stream == Stream::output ? STDOUT_FILENO : STDERR_FILENO;
}

std::string_view fault_message;
int fault_exit_code = 0;

void on_bus_error(int /*signal*/) {
  write_error(fault_message);
  ::_exit(fault_exit_code);
}

}  // namespace

void write_output(std::string_view text) {
  if (!posix::write_fully(STDOUT_FILENO, text)) throw_io("write", "the output");
}

void write_error(std::string_view text) noexcept { posix::write_fully(STDERR_FILENO, text); }

bool is_terminal(Stream stream) { return ::isatty(descriptor_of(stream)) != 0; }

std::optional<size_t> terminal_columns(Stream stream) {
  winsize window{};
  if (::ioctl(descriptor_of(stream), TIOCGWINSZ, &window) != 0 || window.ws_col == 0)
    return std::nullopt;
  return window.ws_col;
}

void exit_on_mapping_fault(std::string_view message, int exit_code) {
  fault_message = message;
  fault_exit_code = exit_code;
  std::signal(SIGBUS, on_bus_error);
}

}  // namespace cuvet::platform
