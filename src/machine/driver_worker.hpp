#pragma once

#include "platform/worker.hpp"
#include "worker/protocol.hpp"

namespace cuvet::machine {

// The executable built from src/worker. cmake/worker.cmake generates the definition.
std::string_view worker_program();

// Starts the worker on a task. It opens the driver that this process has loaded, or else the one
// that the loader finds. Throws IoError if it cannot be started, which says nothing of the driver.
platform::Worker start_driver_worker(worker::Task task, Environment environment,
                                     const platform::Descriptor* modules = nullptr);

}  // namespace cuvet::machine
