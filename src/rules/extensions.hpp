// Packages whose CUDA builds PyPI does not serve: data/extensions.csv and extension_wheels.csv.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/arch.hpp"
#include "base/version.hpp"
#include "formats/python/interpreter.hpp"
#include "formats/python/specifier.hpp"

namespace cuvet::rules {

struct Extension {
  std::string package;
  std::vector<std::string_view> modules;
  bool needs_torch = true;
  std::optional<Capability> least_gpu;
  std::vector<std::string_view> build_variables;  // NAME=VALUE, with places for the GPU
  uint64_t job_bytes = 0;                         // the memory that one compiler job may take
  std::string built_from;                     // what pip is given to build it; empty if pip cannot
  std::vector<std::string_view> libraries{};  // of NVIDIA's, that its wheels need and do not bring
};

// The name under which the table lists NVIDIA's builds of torch for Jetson.
constexpr std::string_view kTorchForJetson = "torch-jetson";

const Extension* find_extension(std::string_view package);
// A package without a row is taken to be built as torch.utils.cpp_extension does it.
Extension extension_or_default(const std::string& package);
const Extension* extension_with_module(std::string_view module);

// What a prebuilt wheel has to suit. A row matches only if all that it depends on is given.
struct WheelQuery {
  std::string package;
  std::string torch{};            // a release, without its tag
  std::optional<Version> cuda{};  // For a Jetson's PyTorch, this is the JetPack.
  std::optional<uint32_t> python{};
  python::Platform platform = python::Platform::linux_x86_64;
  python::Specifier versions{};
  std::string near{};  // This release is taken if it has a build, and else the first after it.
  std::optional<bool> new_abi{};   // of std::string; by default, that of PyTorch's own wheels
  bool takes_earlier_cuda = true;  // of the same major, where no torch has to match
};

struct PrebuiltWheel {
  std::string version;   // empty where the index decides
  std::string_view how;  // wheel, find-links, index or extra-index
  std::string address;
};

std::optional<PrebuiltWheel> find_prebuilt(const WheelQuery& query);

// The series of torch that a tag such as +cu12torch2.6 or +pt24cu121 names: "2.6". Else empty.
std::string torch_in_tag(std::string_view version);

}  // namespace cuvet::rules
