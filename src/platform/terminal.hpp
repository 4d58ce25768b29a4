// This process's standard output and error. Nothing is buffered.
#pragma once

#include <optional>
#include <string_view>

namespace cuvet::platform {

enum class Stream { output, error };

// Throws IoError.
void write_output(std::string_view text);
// A failure is passed over: there is nowhere left to report it.
void write_error(std::string_view text) noexcept;

bool is_terminal(Stream stream);
std::optional<size_t> terminal_columns(Stream stream);

// A mapped file that shrinks or loses its disk faults at the next access. This makes the process
// write `message`, which must last, and exit. It is for programs: a library leaves signals alone.
void exit_on_mapping_fault(std::string_view message, int exit_code);

}  // namespace cuvet::platform
