#include "cli/command.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/process.hpp"
#include "platform/terminal.hpp"

namespace cuvet::cli {

const std::vector<std::string>& Arguments::all(std::string_view name) const {
  static const std::vector<std::string> none;
  const auto found = given.find(name);
  return found == given.end() ? none : found->second;
}

std::optional<std::string> Arguments::one(std::string_view name) const {
  return has(name) ? std::optional(all(name).back()) : std::nullopt;
}

std::optional<size_t> Arguments::count(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const auto number = parse_unsigned(all(name).back());
  if (!number || *number == 0 || *number > 1'000'000)
    throw UsageError(format("{} takes a whole number from 1 up", name));
  return number;
}

app::TargetRequest Arguments::targets() const {
  return {.gpus = all("--gpu"),
          .driver = one("--driver"),
          .settings = all("--env"),
          .fleets = all("--fleet"),
          .cpu = one("--cpu"),
          .upgrade_to = one("--upgrade-to")};
}

std::vector<Option> pip_options() {
  return {{"-i,--index-url", "URL", "As for pip: an index in place of PyPI"},
          {"--extra-index-url", "URL", "As for pip: a further index", true},
          {"-f,--find-links", "URL", "As for pip: a folder or a page of wheels", true},
          {"--no-index", "", "As for pip: use only --find-links"},
          {"--trusted-host", "HOST", "As for pip: do not check this host's certificate", true},
          {"-c,--constraint", "FILE", "As for pip: limits on versions", true},
          {"--pre", "", "As for pip: take previews too"},
          {"-U,--upgrade", "", "As for pip; it is kept in the command"}};
}

app::CatalogRequest Arguments::catalog() const {
  app::CatalogRequest request{.files = all("--requirement"),
                              .catalogs = all("--catalog"),
                              .only = one("--only"),
                              .python = one("--python"),
                              .platform = one("--platform"),
                              .offline = has("--offline"),
                              .download = has("--download"),
                              .without_pins = has("--no-deps")};
  std::ranges::transform(all("--extra"), std::back_inserter(request.features.extras),
                         python::normal_name);
  std::ranges::transform(all("--group"), std::back_inserter(request.features.groups),
                         python::normal_name);
  for (const Option& option : pip_options()) {
    for (const std::string& value : all(option.long_name()))
      request.pip_options.push_back(
          option.value.empty() ? option.long_name() : format("{}={}", option.long_name(), value));
  }
  return request;
}

Option used_option(std::string help) {
  return {.name = "--used", .value = "TRACE", .help = std::move(help), .repeats = true};
}

Option catalog_option() {
  return {.name = "--catalog",
          .value = "FILE",
          .help = "A catalog of your own, beside the built-in one; also CUVET_CATALOG",
          .repeats = true};
}

std::vector<Option> with_target_options(std::vector<Option> options, size_t after,
                                        std::string_view gpu_default,
                                        std::string_view driver_help) {
  options.insert(
      options.begin() + static_cast<ptrdiff_t>(after),
      {{.name = "--gpu",
        .value = "GPU",
        .help = format("A name or capability: H100, 'RTX 3080', sm_86{}{}",
                       gpu_default.empty() ? "" : ". Default: ", gpu_default),
        .repeats = true},
       {.name = "--driver",
        .value = "DRIVER",
        .help =
            format("535.104.05, R535, 'JetPack 6.2', or the CUDA version that nvidia-smi shows{}{}",
                   driver_help.empty() ? "" : ". ", driver_help)},
       {.name = "--cpu",
        .value = "CPU",
        .help = "x86-64 or arm64. Default: the one that the GPU is sold with, if only one"},
       {.name = "--fleet",
        .value = "FILE",
        .help = "Many nodes, as sinfo, scontrol, kubectl, nvidia-smi or doctor list them, or typed",
        .repeats = true}});
  return options;
}

std::vector<Option> with_requirement_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{.name = "-r,--requirement",
        .value = "FILE",
        .help = "A requirements file, pyproject.toml, a lock file or pip list output; - for stdin",
        .repeats = true},
       {.name = "--python", .value = "VERSION", .help = "3.11. Default: that of python3 on PATH"},
       {.name = "--platform",
        .value = "PLATFORM",
        .help = "linux-x86_64, linux-aarch64, windows-x86_64 or a manylinux tag. Default: Linux, "
                "on the GPU's CPU"},
       {"--extra", "NAME", "An extra of the project to include", true},
       {"--group", "NAME", "A dependency group of the project to include", true},
       {"--offline", "", "Use no network; also CUVET_OFFLINE=1"},
       {"--download", "", "Fetch the wheels that cuvet has not read, even past 2 GB"},
       catalog_option()});
  std::ranges::move(pip_options(), std::back_inserter(options));
  return options;
}

const std::vector<Command>& commands() {
  static const auto all = [] {
    std::vector<Command> list;
    const char* job = "Choose what to install";
    const auto add = [&](Command command, const char* example) {
      command.job = job;
      command.example = example;
      list.push_back(std::move(command));
    };
    add(pick_command(), "cuvet pick torch torchvision --gpu V100 --driver 535");
    add(catalog_command(), "cuvet catalog --html what-runs.html");
    job = "Find out why it fails";
    add(doctor_command(), "cuvet doctor .venv");
    add(explain_command(), "cuvet explain - < error.log");
    add(run_command(), "cuvet run -- python train.py");
    job = "Know whether it will run";
    add(check_command(), "cuvet check dist/*.whl --gpu T4 --gpu H100 --driver 535");
    add(diff_command(), "cuvet diff old.whl new.whl");
    add(inspect_command(), "cuvet inspect libkernels.so --sizes");
    add(limits_command(), "cuvet limits libkernels.so --gpu H100 --block 1024,1,1");
    job = "Build it, or change a binary";
    add(flags_command(), "cuvet flags --gpu T4 --gpu H100 --for cmake");
    add(warm_command(), "cuvet warm .venv");
    add(repair_command(), "cuvet repair old.whl --gpu H100 --driver 550 -o repaired/");
    add(slim_command(), "cuvet slim big.whl --gpu A100 -o slim/");
    return list;
  }();
  return all;
}

report::Page new_page(platform::Stream stream) {
  return report::Page(platform::is_terminal(stream) &&
                      platform::environment_variable("NO_COLOR").value_or("").empty() &&
                      platform::environment_variable("TERM") != "dumb");
}

void print(std::string_view text) { platform::write_output(text); }

}  // namespace cuvet::cli
