#include "machine/driver_worker.hpp"

#include "driver/api.hpp"
#include "platform/library.hpp"

namespace cuvet::machine {

platform::Worker start_driver_worker(worker::Task task, Environment environment,
                                     const platform::Descriptor* modules) try {
  platform::Worker started = platform::start_worker({.name = "cuvet-worker",
                                                     .program = worker_program(),
                                                     .environment = std::move(environment),
                                                     .shared_file = modules});
  started.channel.send(
      static_cast<char>(task) +
      platform::loaded_library_path(driver::kDriverLibrary).value_or(driver::kDriverLibrary));
  return started;
} catch (const IoError& error) {
  throw IoError(
      format("cannot start the process that asks this machine's driver: {}", error.what()));
}

}  // namespace cuvet::machine
