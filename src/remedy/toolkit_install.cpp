#include "remedy/toolkit_install.hpp"

#include <algorithm>

#include "base/csv.hpp"
#include "base/format.hpp"
#include "platform/process.hpp"
#include "rules/embedded.hpp"
#include "rules/tables.hpp"

namespace cuvet::remedy {
namespace {

// py-rattler is conda's installer as a wheel, for a machine that has only pip.
std::vector<Action> create_folder(const std::string& folder, const std::string& channel,
                                  const std::string& packages, const Setting& setting) {
  const bool has_own_channel = channel != "conda-forge";
  if (!setting.conda.empty())
    return {action::RunLine{format(R"({} create -y -p "{}" --override-channels -c {}{} {})",
                                   setting.conda, folder, channel,
                                   has_own_channel ? " -c conda-forge" : "", packages)}};
  return {
      action::RunLine{format(R"({} install -q --upgrade --target "$HOME/.rattler" py-rattler)",
                             setting.uses_uv ? "uv pip" : "pip")},
      action::RunLine{format(
          R"sh(PYTHONPATH="$HOME/.rattler" python3 -c "import asyncio, rattler as r, sys; asyncio.run(r.install(asyncio.run(r.solve(['{}'{}], sys.argv[2:], virtual_packages=r.VirtualPackage.detect())), sys.argv[1]))" "{}" {})sh",
          channel, has_own_channel ? ", 'conda-forge'" : "", folder, packages)}};
}

}  // namespace

std::vector<Action> install_toolkit(Version toolkit, const Setting& setting) {
  const std::string version = toolkit.str();
  // From CUDA 12 on, the table has only the exceptions.
  const bool is_recent = toolkit.major >= 12 && rules::find_toolkit(toolkit) != nullptr;
  std::string winget = is_recent ? version : "";
  std::string channel = is_recent ? "conda-forge" : "";
  for (CsvRows row(rules::embedded_data("toolkit_installs.csv")); row.next();) {
    if (row["toolkit"] != version) continue;
    winget = row["winget"];
    channel = row["conda_channel"];
  }
  if (setting.shell == Shell::powershell) {
    if (winget.empty()) return {};
    const std::string home =
        format(R"(C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v{})", version);
    return {
        action::Run{{"winget", "install", "--id", "Nvidia.CUDA", "--version", winget, "--force"}},
        action::RunLine{format(
            R"($env:CUDA_HOME = $env:CUDA_PATH = '{0}'; $env:PATH = "{0}\bin;$env:PATH")", home)}};
  }
  if (channel.empty()) return {};
  // What a later GCC builds needs a later libstdc++ than most systems have. CUDA 11.5 and earlier
  // cannot parse the headers of GCC 11.
  const int gcc = toolkit < Version{11, 6} ? 10 : 11;
  const std::string home = format("$HOME/cuda-{}", version);
  std::vector<Action> actions =
      create_folder(home, channel,
                    format("{}={} gxx={}",
                           channel == "conda-forge" ? "cuda-nvcc cuda-libraries-dev cuda-version"
                                                    : "cuda-toolkit",
                           version, gcc),
                    setting);
  actions.emplace_back(action::RunLine{format(R"(export CUDA_HOME="{}")", home)});
  // conda-forge keeps the headers and libraries under targets/, where only nvcc looks.
  actions.emplace_back(action::RunLine{
      R"sh(export PATH="$CUDA_HOME/bin:$PATH" CC=gcc CXX=g++ CPATH="$(echo "$CUDA_HOME"/targets/*/include)" LIBRARY_PATH="$CUDA_HOME/lib")sh"});
  return actions;
}

std::optional<Version> toolkit_to_install(const std::vector<Version>& toolkits, Version driver) {
  const auto later = std::ranges::upper_bound(toolkits, driver);
  if (toolkits.empty()) return std::nullopt;
  return later == toolkits.begin() ? *later : *std::prev(later);
}

const machine::InstalledToolkit* BuildTools::toolkit_for(Version cuda) const {
  const auto found = std::ranges::find_if(toolkits, [&](const machine::InstalledToolkit& each) {
    return each.obstacle.empty() && each.version.major == cuda.major;
  });
  return found == toolkits.end() ? nullptr : &*found;
}

BuildTools build_tools_here(std::vector<machine::ToolkitProgram> compilers,
                            const std::vector<Target>& targets, std::optional<uint32_t> python,
                            const std::string& interpreter) {
  // PyTorch looks there last.
  if (const char* usual = "/usr/local/cuda/bin/nvcc"; compilers.empty() && platform::may_run(usual))
    compilers.push_back(machine::identify_program(usual));
  BuildTools tools{machine::toolkits_for_builds(compilers, targets)};
  const auto on_path = platform::programs_on_path("python3");
  const std::string path = interpreter.empty() && !on_path.empty() ? on_path[0] : interpreter;
  const auto own = machine::python_version_at(path);
  if (own == python.value_or(own.value_or(0)) && machine::lacks_python_headers(path))
    tools.python_without_headers = own;
  return tools;
}

std::optional<std::vector<Action>> prepare_builds(const BuildTools& tools, Version cuda,
                                                  const Setting& setting) {
  const machine::InstalledToolkit* installed = tools.toolkit_for(cuda);
  std::vector<Action> actions =
      installed == nullptr ? install_toolkit(cuda, setting)
                           : std::vector<Action>{action::SetVariable{"CUDA_HOME", installed->home}};
  if (actions.empty()) return std::nullopt;
  if (const auto python = tools.python_without_headers) {
    const std::string folder = format("$HOME/python-3.{}", *python);
    for (Action& each :
         create_folder(folder, "conda-forge", format("python=3.{}", *python), setting)) {
      if (std::ranges::count(actions, each) == 0) actions.push_back(std::move(each));
    }
    actions.emplace_back(action::RunLine{
        format(R"(export CPATH="{}/include/python3.{}${{CPATH:+:$CPATH}}")", folder, *python)});
  }
  return actions;
}

}  // namespace cuvet::remedy
