#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace cuvet::cli {

// One line on stderr that is rewritten as work goes on. It shows only on a terminal, and only once
// the work has taken a second.
class Progress {
 public:
  Progress();
  ~Progress() { finish(); }

  void set(std::string text);
  // For ScanOptions::on_progress.
  std::function<void(const std::string&)> reading();
  // Takes the line away.
  void finish();

 private:
  void draw_until_finished();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::string text_;
  bool finished_ = false;
  std::atomic<size_t> files_{0};
  std::once_flag started_;
  std::thread thread_;
  bool on_terminal_;
};

}  // namespace cuvet::cli
