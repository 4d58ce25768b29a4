// Loads the best of several PTX files or cubins, one for each architecture.
// Usage: choose_ptx FILE...
#include <cuvet/runtime.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  using namespace cuvet::runtime;
  const Device device;
  const CodeTarget best = device.code_target();
  std::cout << device.name() << " takes " << best.target << " and PTX up to " << best.ptx_version
            << "\n";

  const Module module = Module::from_files(device, {argv + 1, argv + argc});
  const Choice& choice = module.choice();
  std::cout << "chose " << choice.source << " (" << choice.target
            << (choice.compiled ? ", compiled)\n" : ")\n");
  for (const std::string& name : module.kernel_names()) {
    const Kernel kernel = module.kernel(name);
    const cuvet::Limit threads = kernel.limits().threads;
    std::cout << name << ": up to " << threads.value << " threads (" << name_of(threads.origin)
              << "); try " << kernel.suggested_block_size() << "\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
