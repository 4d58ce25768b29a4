#include "machine/probe.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/format.hpp"
#include "base/text.hpp"
#include "driver/api.hpp"
#include "platform/file.hpp"
#include "platform/process.hpp"
#include "rules/load.hpp"

namespace cuvet::machine {
namespace {

constexpr int kLastAttribute = 130;

// Runs in the child. Each fact is sent as soon as it is known, so a hang loses only what follows.
void send_driver_facts(int fd, ProbeOptions options) {
  if (options.every_gpu) {
    unsetenv("CUDA_VISIBLE_DEVICES");
    if (platform::environment_variable("CUDA_DEVICE_ORDER") != "PCI_BUS_ID")
      unsetenv("CUDA_DEVICE_ORDER");
  }
  const auto send = [&](std::string_view key, const auto& value) {
    platform::write_all(fd, format("{} {}", key, value) + '\0', "a pipe");
  };
  try {
    const driver::DriverApi api = driver::open_driver();
    send("library", api.path);
    send("cuda", api.version);
    for (const char* name : {kPtxJitLibrary, "libnvidia-nvvm.so.4"}) {
      if (options.jit_libraries && driver::has_driver_library(api, name)) send("jit", name);
    }
    int count = 0;
    driver::CuResult result = api.init(0);
    if (result == 0) result = api.device_count(&count);
    send("init", result);
    for (int ordinal = 0; result == 0 && ordinal < count; ++ordinal) {
      int device = 0;
      std::array<char, 256> name{};
      size_t memory = 0;
      if (api.device_get(&device, ordinal) != 0) continue;
      api.device_name(name.data(), name.size() - 1, device);
      api.device_memory(&memory, device);
      send("gpu", name.data());
      send("memory", memory);
      if (std::array<unsigned char, 16> id{};
          api.device_uuid != nullptr && api.device_uuid(id.data(), device) == 0) {
        std::string text = "GPU";
        for (size_t i = 0; i < id.size(); ++i)
          text += format("{}{:02x}", i % 2 == 0 && i <= 10 && i != 2 ? "-" : "", id[i]);
        send("uuid", text);
      }
      for (int id = 1, value = 0; id <= kLastAttribute; ++id) {
        if (api.device_attribute(&value, id, device) == 0) send(std::to_string(id), value);
      }
    }
  } catch (const Error& error) {
    send("failure", error.what());
  }
}

void take_driver_fact(std::string_view key, std::string_view value, DriverProbe& probe) {
  const uint64_t wide = parse_unsigned(value).value_or(0);
  const auto number = static_cast<int>(wide);
  if (key == "library") probe.library = value;
  if (key == "cuda") probe.cuda = Version::from_cuda_number(number);
  if (key == "init") probe.init_error = number;
  if (key == "failure") probe.failure = value;
  if (key == "gpu") probe.gpus.push_back({.name = std::string(value)});
  if (key == "jit") probe.jit_libraries.emplace(value);
  if (probe.gpus.empty()) return;
  if (key == "uuid") probe.gpus.back().uuid = value;
  if (key == "memory") probe.gpus.back().memory_bytes = wide;
  if (const auto id = parse_unsigned(key))
    probe.gpus.back().attributes[static_cast<int>(*id)] = number;
}

}  // namespace

int ProbedGpu::attribute(int id) const {
  const auto found = attributes.find(id);
  return found == attributes.end() ? 0 : found->second;
}

Capability ProbedGpu::cc() const {
  return {attribute(driver::device_attribute::kCapabilityMajor),
          attribute(driver::device_attribute::kCapabilityMinor)};
}

std::string DriverProbe::real_library() const {
  std::error_code ignored;
  return std::filesystem::canonical(library, ignored);
}

std::string DriverProbe::release() const {
  std::string number = split_library_name(base_name(real_library())).number;
  const auto parsed = DriverNumber::parse(number);
  return parsed && rules::branch_of(parsed->parts[0]) != nullptr ? number : "";
}

DriverInfo DriverProbe::driver() const {
  // What it can do follows from its CUDA version: Jetson and WSL number their releases otherwise.
  DriverInfo info = rules::driver_for_cuda(cuda);
  if (std::string text = release(); !text.empty()) info.text = std::move(text);
  return info;
}

std::vector<Target> DriverProbe::targets() const {
  std::vector<Target> targets;
  for (const ProbedGpu& gpu : gpus) {
    if (std::ranges::none_of(targets, [&](const Target& t) { return t.gpu.name == gpu.name; })) {
      targets.push_back({.gpu = {gpu.name, gpu.cc()},
                         .driver = driver(),
                         .local = true,
                         .ordinal = static_cast<int>(&gpu - gpus.data())});
    }
  }
  return targets;
}

std::string DriverProbe::why_no_gpu() const {
  if (library.empty() && contains(failure, "No such file"))
    return "this machine has no NVIDIA driver";
  if (!failure.empty()) return failure;
  if (init_error == 0) return "this machine's driver lists no GPU";
  return format("this machine's driver gives {}", rules::describe_cuda_error(init_error));
}

std::chrono::seconds driver_timeout() {
  const auto seconds =
      parse_unsigned(platform::environment_variable("CUVET_DRIVER_TIMEOUT").value_or(""));
  return std::chrono::seconds(std::min<uint64_t>(seconds.value_or(30), 3600));
}

DriverProbe probe_driver(ProbeOptions options) {
  const platform::ChildResult child =
      platform::run_forked([&](int fd) { send_driver_facts(fd, options); }, driver_timeout());
  DriverProbe probe;
  for (const std::string_view fact : split(child.output, '\0')) {
    const size_t space = fact.find(' ');
    take_driver_fact(fact.substr(0, space), fact.substr(space + 1), probe);
  }
  if (!child.ok()) {
    probe.failure = "the process that asked the driver " + child.ending();
    probe.hung = true;
    probe.gpus.clear();
  }
  return probe;
}

}  // namespace cuvet::machine
