#pragma once

#include "formats/fatbin/module.hpp"
#include "formats/object/host_file.hpp"

namespace cuvet::extract {

// nvcc writes one of these for each module that the runtime registers at start-up.
struct Wrapper {
  uint32_t magic;
  uint32_t version;  // 1 for a source file's module, 2 for the result of device linking
  uint64_t container;
  uint64_t link_inputs;  // version 2: an array that is filled at start-up
};

// Section names, of which PE keeps eight characters.
bool is_module_section(std::string_view name);
bool is_link_input_section(std::string_view name);
// The file offset of every wrapper.
std::vector<uint64_t> find_wrappers(const object::HostFile& host);

// Strings that only the CUDA runtime holds.
struct RuntimeMarks {
  bool error_names = false;
  // From CUDA 13, the Windows runtime is a shim that loads nvcudart_hybrid64.dll from the driver.
  bool hybrid_shim = false;
};

struct HostModules {
  std::vector<fatbin::Module> modules;  // in file order
  RuntimeMarks runtime_marks;
};

// Finds the modules in nvcc's sections, and those that a library keeps among its other data:
// containers, bare cubins, cubins in zstd frames, and PTX strings.
HostModules find_host_modules(Bytes file, const object::HostFile& host);

}  // namespace cuvet::extract
