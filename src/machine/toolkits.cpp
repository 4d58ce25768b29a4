#include "machine/toolkits.hpp"

#include <set>

#include "base/host.hpp"
#include "platform/fs_path.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"

namespace cuvet::machine {

ToolkitProgram identify_program(const std::string& path) {
  const std::string banner =
      platform::run_program({path, "--version"}, std::chrono::seconds(10)).output;
  const size_t at = banner.find("release ");
  if (at == std::string::npos) return {path, std::nullopt};
  return {path, Version::parse(banner.substr(at + 8, banner.find(',', at) - at - 8))};
}

std::vector<std::string> find_toolkit_programs(const std::string& name) {
  std::vector<std::string> paths = platform::programs_on_path(name);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto home = platform::environment_variable(variable))
      paths.push_back(platform::with_slashes(*home) + "/bin/" + name + kProgramEnding);
  }
  std::set<std::filesystem::path> seen;
  std::erase_if(paths, [&](const std::string& path) {
    std::error_code error;
    return !seen.insert(std::filesystem::canonical(platform::fs_path(path), error)).second || error;
  });
  return paths;
}

std::vector<ToolkitProgram> find_compilers() {
  std::vector<ToolkitProgram> compilers;
  for (const std::string& path : find_toolkit_programs("nvcc"))
    compilers.push_back(identify_program(path));
  return compilers;
}

}  // namespace cuvet::machine
