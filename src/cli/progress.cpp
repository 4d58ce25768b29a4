#include "cli/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/format.hpp"
#include "base/text.hpp"

namespace cuvet::cli {

Progress::Progress() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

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
    winsize window{};
    const size_t width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 10 ? window.ws_col : 80;
    std::fputs(format("\r{}\033[K", shortened(printable(text_), width - 1)).c_str(), stderr);
  } while (!wake_.wait_for(lock, 100ms, [this] { return finished_; }));
  std::fputs("\r\033[K", stderr);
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
