#include "app/diff.hpp"

#include "app/inputs.hpp"
#include "judge/diff.hpp"
#include "resolve/resolve.hpp"

namespace cuvet::app {

Difference run_diff(const std::string& old_path, const std::string& new_path,
                    std::function<void(const std::string&)> on_progress) {
  const extract::Extractor extractor({.on_progress = std::move(on_progress)});
  const auto before = resolve::make_program(read_inputs({old_path}, extractor));
  const auto after = resolve::make_program(read_inputs({new_path}, extractor));
  return judge::compare_programs(*before, *after);
}

}  // namespace cuvet::app
