#include <array>
#include <cstdlib>

#include "driver/api.hpp"
#include "platform/worker.hpp"
#include "worker/protocol.hpp"

namespace cuvet::worker {
namespace {

constexpr int kLastAttribute = 130;
constexpr size_t kMaxLogBytes = 4095;
constexpr driver::CuResult kInsufficientDriver = 35;

void tell(platform::Channel& channel, Fact fact, const auto& value) {
  channel.send(format("{}{}", static_cast<char>(fact), value));
}

std::string uuid_text(const std::array<unsigned char, 16>& id) {
  std::string text = "GPU";
  for (size_t i = 0; i < id.size(); ++i)
    text += format("{}{:02x}", i % 2 == 0 && i <= 10 && i != 2 ? "-" : "", id[i]);
  return text;
}

void describe_gpu(platform::Channel& channel, const driver::DriverApi& api, int device) {
  std::array<char, 256> name{};
  size_t memory = 0;
  api.device_name(name.data(), name.size() - 1, device);
  api.device_memory(&memory, device);
  tell(channel, Fact::gpu, name.data());
  tell(channel, Fact::memory, memory);
  if (std::array<unsigned char, 16> id{};
      api.device_uuid != nullptr && api.device_uuid(id.data(), device) == 0)
    tell(channel, Fact::uuid, uuid_text(id));
  for (int id = 1, value = 0; id <= kLastAttribute; ++id) {
    if (api.device_attribute(&value, id, device) == 0)
      tell(channel, Fact::attribute, format("{} {}", id, value));
  }
}

// Each fact is sent as soon as it is known, so a hang loses only what follows.
void describe(platform::Channel& channel, const std::string& library, bool with_jit) {
  try {
    const driver::DriverApi api = driver::open_driver(library);
    tell(channel, Fact::library, api.path);
    tell(channel, Fact::cuda, api.version);
    for (const char* name : {kPtxJitLibrary, kNvvmLibrary}) {
      if (with_jit && driver::has_driver_library(api, name)) tell(channel, Fact::jit_library, name);
    }
    int count = 0;
    driver::CuResult result = api.init(0);
    if (result == 0) result = api.device_count(&count);
    tell(channel, Fact::init, result);
    for (int ordinal = 0, device = 0; result == 0 && ordinal < count; ++ordinal) {
      if (api.device_get(&device, ordinal) == 0) describe_gpu(channel, api, device);
    }
  } catch (const driver::DriverAbsent& error) {
    tell(channel, Fact::no_library, error.what());
  } catch (const driver::DriverUnavailable& error) {
    tell(channel, Fact::unusable_library, error.what());
  }
  tell(channel, Fact::end, "");
}

driver::CuResult enter_gpu(const driver::DriverApi& api, int ordinal) {
  int device = 0;
  void* context = nullptr;
  driver::CuResult result = api.device_get(&device, ordinal);
  if (result == 0) result = api.primary_context_retain(&context, device);
  return result == 0 ? api.context_set_current(context) : result;
}

LoadReply start_on(const driver::DriverApi& api, int ordinal) {
  LoadReply reply{.error = api.missing.empty() ? api.init(0) : kInsufficientDriver};
  if (reply.error == 0) reply.error = enter_gpu(api, ordinal);
  if (size_t total = 0; reply.error == 0) api.memory_info(&reply.free_gpu_bytes, &total);
  return reply;
}

LoadReply load(const driver::DriverApi& api, const char* image, int ordinal, bool with_log) {
  LoadReply reply{.error = enter_gpu(api, ordinal)};
  // With no options, as the runtime loads it: options are part of the cache's key.
  void* module = nullptr;
  if (reply.error == 0) reply.error = api.module_load(&module, image, 0, nullptr, nullptr);
  if (reply.error == 0) api.module_unload(module);
  if (reply.error != 0 && with_log)
    reply.log = driver::load_with_log(api, image).log.substr(0, kMaxLogBytes);
  return reply;
}

void serve_loads(platform::Parent& parent, const std::string& library, bool with_log) {
  const platform::MappedFile modules(parent.shared_file, "the modules");
  const driver::DriverApi api = driver::open_driver(library);
  const std::string first = parent.channel.receive().value();
  std::string_view ordinal = first;
  parent.channel.send(start_on(api, take_number<int>(ordinal)).message());
  while (const auto message = parent.channel.receive()) {
    const LoadJob job = LoadJob::parse(*message);
    const char* image = modules.bytes().from(job.offset, "a module").data();
    parent.channel.send(load(api, image, job.ordinal, with_log).message());
  }
}

int run(int argc, char** argv) {
  auto parent = platform::join_parent(argc, argv);
  if (!parent) return 2;
  const std::string request = parent->channel.receive().value();
  const auto task = static_cast<Task>(request.at(0));
  if (task == Task::describe || task == Task::describe_with_jit) {
    describe(parent->channel, request.substr(1), task == Task::describe_with_jit);
  } else {
    serve_loads(*parent, request.substr(1), task == Task::load);
  }
  return 0;
}

}  // namespace
}  // namespace cuvet::worker

// It leaves without the driver's exit handlers, which are slow and can hang.
int main(int argc, char** argv) {
  try {
    std::_Exit(cuvet::worker::run(argc, argv));
  } catch (...) {
    std::_Exit(1);
  }
}
