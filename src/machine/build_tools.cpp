#include "machine/build_tools.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "machine/diagnosis.hpp"
#include "machine/host_compiler.hpp"
#include "model/tree.hpp"
#include "platform/fs_path.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"
#include "rules/target.hpp"

namespace cuvet::machine {
namespace {

std::string real_path_of(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::canonical(platform::fs_path(path), ignored).generic_string();
}

std::string obstacle_to_builds(const ToolkitProgram& nvcc, const InstalledToolkit& toolkit,
                               const std::vector<Target>& targets) {
  for (const Target& target : targets) {
    if (!rules::toolkit_targets(toolkit.version, {target.cc()}))
      return format("it cannot target {}", target.gpu.label());
    if (suits_driver(toolkit.version, target.driver.cuda()) == DriverSuits::no)
      return "it is too new for the driver";
  }
  // PyTorch's headers include those of NVIDIA's libraries.
  for (const char* header : {"cuda_runtime.h", "cublas_v2.h", "cusparse.h", "cusolverDn.h"}) {
    if (!platform::find_status(format("{}/include/{}", toolkit.home, header)))
      return format("it has no include/{}", header);
  }
  // PyTorch finds Visual Studio's compiler by itself.
  if (!kIsWindows && platform::programs_on_path("g++").empty()) return "no g++ is on PATH";
  return host_compiler_finding(nvcc) ? "it refuses the host compiler" : "";
}

}  // namespace

std::optional<CondaProgram> find_conda() {
  // conda and micromamba are shell functions, whose set-up names the real program.
  for (const char* variable : {"CUVET_CONDA", "CONDA_EXE", "MAMBA_EXE"}) {
    const std::string path =
        platform::with_slashes(platform::environment_variable(variable).value_or(""));
    if (path.empty() || !platform::may_run(path)) continue;
    const std::string_view name = base_name(path);
    return CondaProgram{contains(name, "micromamba") ? "micromamba"
                        : contains(name, "mamba")    ? "mamba"
                                                     : "conda",
                        path};
  }
  for (const char* name : {"conda", "mamba", "micromamba"}) {
    if (const auto found = platform::programs_on_path(name); !found.empty())
      return CondaProgram{name, found[0]};
  }
  return std::nullopt;
}

std::vector<InstalledToolkit> toolkits_for_builds(const std::vector<ToolkitProgram>& compilers,
                                                  const std::vector<Target>& targets) {
  std::vector<InstalledToolkit> toolkits;
  for (const ToolkitProgram& nvcc : compilers) {
    if (!nvcc.version) continue;
    InstalledToolkit& toolkit = toolkits.emplace_back(
        InstalledToolkit{std::string(folder_of(folder_of(nvcc.path))), *nvcc.version});
    toolkit.obstacle = obstacle_to_builds(nvcc, toolkit, targets);
  }
  return toolkits;
}

const InstalledToolkit* toolkit_in_use(const std::vector<InstalledToolkit>& toolkits) {
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const std::string home = platform::environment_variable(variable).value_or("");
    if (home.empty()) continue;
    const auto named = std::ranges::find(toolkits, real_path_of(home), [](const auto& toolkit) {
      return real_path_of(toolkit.home);
    });
    return named == toolkits.end() ? nullptr : &*named;
  }
  return toolkits.empty() ? nullptr : toolkits.data();
}

std::optional<uint32_t> python_version_at(const std::string& interpreter) {
  const std::string name(base_name(real_path_of(interpreter)));
  const auto minor = name.starts_with("python3.") ? parse_unsigned(name.substr(8)) : std::nullopt;
  return minor && *minor < 32 ? std::optional(static_cast<uint32_t>(*minor)) : std::nullopt;
}

bool lacks_python_headers(const std::string& interpreter) {
  const std::string path = real_path_of(interpreter);
  return python_version_at(interpreter) &&
         !platform::find_status(
             format("{}/include/{}/Python.h", folder_of(folder_of(path)), base_name(path)));
}

}  // namespace cuvet::machine
