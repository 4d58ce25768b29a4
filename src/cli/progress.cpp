#include "cli/progress.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "platform/terminal.hpp"

namespace cuvet::cli {

Progress::Progress() : on_terminal_(platform::is_terminal(platform::Stream::error)) {}

void Progress::set(std::string text) {
  if (!on_terminal_) return;
  std::call_once(started_, [this] { thread_ = std::thread([this] { draw_until_finished(); }); });
  const std::lock_guard lock(mutex_);
  text_ = std::move(text);
}

std::function<void(const std::string&)> Progress::reading() {
  if (!on_terminal_) return {};
  return [this](const std::string& path) {
    set(format("reading file {}: {}", with_commas(++files_), base_name(path)));
  };
}

void Progress::draw_until_finished() {
  using namespace std::chrono_literals;
  std::unique_lock lock(mutex_);
  if (wake_.wait_for(lock, 1s, [this] { return finished_; })) return;
  do {
    const size_t columns = platform::terminal_columns(platform::Stream::error).value_or(0);
    const size_t width = columns > 10 ? columns : 80;
    platform::write_error(format("\r{}\033[K", shortened(printable(text_), width - 1)));
  } while (!wake_.wait_for(lock, 100ms, [this] { return finished_; }));
  platform::write_error("\r\033[K");
}

void Progress::finish() {
  {
    const std::lock_guard lock(mutex_);
    finished_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

}  // namespace cuvet::cli
