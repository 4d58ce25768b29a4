// Loads modules in worker processes. Threads would not do: the driver compiles for one at a time.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <string>
#include <vector>

#include "platform/worker.hpp"
#include "worker/protocol.hpp"

namespace cuvet::machine {

using worker::LoadJob;

struct LoadOutcome {
  int error = 0;        // the driver's; -1 if the worker died or hung
  std::string message;  // the JIT log, or what became of the worker
  double seconds = 0;
};

class WorkerPool {
 public:
  struct Options {
    size_t workers = 1;
    bool probe_only = false;  // forbid compiling, so that a load succeeds only from the cache
    std::chrono::seconds job_timeout{3600};
  };

  // The jobs lie in the file `modules`. Both must outlive the pool.
  WorkerPool(const platform::Descriptor& modules, const std::vector<LoadJob>& jobs, Options options)
      : modules_(modules), jobs_(jobs), options_(options) {}
  WorkerPool(const WorkerPool&) = delete;
  ~WorkerPool();

  // Gets one worker going ahead of run(): a context takes about a second to make.
  void start_early();
  // Runs the jobs in their order. `on_tick` is called a few times a second, with the number that
  // have not been begun. Throws Error if no worker can reach the driver.
  void run(const std::function<void(size_t, LoadOutcome)>& on_done,
           const std::function<void(size_t)>& on_tick);
  size_t most_workers() const { return most_workers_; }

 private:
  struct Worker {
    platform::Worker link;
    bool ready = false;
    std::optional<size_t> job;
    std::chrono::steady_clock::time_point since;
  };

  void grow();
  // False if the worker is finished with.
  bool attend(Worker& worker, const std::function<void(size_t, LoadOutcome)>& on_done);
  void dismiss(Worker& worker);

  const platform::Descriptor& modules_;
  const std::vector<LoadJob>& jobs_;
  Options options_;
  std::list<Worker> workers_;
  std::vector<platform::Child> dismissed_;
  size_t next_ = 0;
  size_t most_workers_ = 0;
  bool any_ready_ = false;
};

}  // namespace cuvet::machine
