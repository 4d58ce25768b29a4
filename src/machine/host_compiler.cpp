#include "machine/host_compiler.hpp"

#include "base/format.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"
#include "rules/host_compilers.hpp"

namespace cuvet::machine {
namespace {

using rules::HostCompiler;
constexpr const char* kUsualCompiler = kIsWindows ? "cl" : "gcc";

std::string flags_in_the_environment() {
  return platform::environment_variable("NVCC_PREPEND_FLAGS").value_or("") + " " +
         platform::environment_variable("NVCC_APPEND_FLAGS").value_or("");
}

// What is named may be a path, a folder or a program on PATH.
std::string compiler_in_use() {
  std::string named = platform::environment_variable("NVCC_CCBIN").value_or(kUsualCompiler);
  const std::string flags = flags_in_the_environment();
  const auto words = split_any(flags, " =\"");
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] == "-ccbin" || words[i] == "--compiler-bindir") named = words[i + 1];
  }
  if (const auto found = platform::programs_on_path(named); !found.empty()) return found[0];
  const auto status = platform::find_status(named);
  if (!status) return {};
  return status->kind == platform::PathKind::folder ? format("{}/{}", named, kUsualCompiler)
                                                    : named;
}

// "Compiler Version 19.40.33811 for x64", "clang version 16.0.6", "g++ (Debian 12.2.0-14) 12.2.0"
std::optional<HostCompiler> identify_compiler(const std::string& path) {
  const std::string banner =
      lower(platform::run_program({path, "--version"}, std::chrono::seconds(10)).output);
  const bool is_gcc = contains(banner, "free software foundation");
  const std::string_view lead = is_gcc ? ") " : "version ";
  const char* name = is_gcc                              ? "gcc"
                     : contains(banner, "clang version") ? "clang"
                     : contains(banner, "microsoft")     ? "msvc"
                                                         : "";
  const size_t at = banner.find(lead);
  if (at == std::string::npos) return std::nullopt;
  const auto words = split_any(std::string_view(banner).substr(at + lead.size(), 40), " -\r\n");
  return words.empty() ? std::nullopt : HostCompiler::parse(format("{} {}", name, words[0]));
}

Remedy another_compiler(HostCompiler last) {
  if (last.kind == HostCompiler::Kind::msvc)
    return {Advice::install_toolset, {action::Install{}}, {format("14.{}", last.number % 100)}};
  const char* family = last.kind == HostCompiler::Kind::gcc ? "g++" : "clang++";
  const auto use = [&](int number) {
    return action::Configure{
        format("export NVCC_PREPEND_FLAGS='-ccbin {0}-{1}' CUDAHOSTCXX={0}-{1}", family, number)};
  };
  for (int number = last.number; number > 0; --number) {
    if (!platform::programs_on_path(format("{}-{}", family, number)).empty())
      return {Advice::use_installed_host_compiler, {use(number)}};
  }
  return {Advice::install_host_compiler, {action::Install{}, use(last.number)}, {last.label()}};
}

}  // namespace

std::optional<Finding> host_compiler_finding(const ToolkitProgram& nvcc) {
  // Debian's and Ubuntu's own nvcc is a script that picks a compiler which suits.
  if (!nvcc.version || nvcc.path == "/usr/bin/nvcc" || nvcc.path == "/bin/nvcc" ||
      contains(flags_in_the_environment(), "-allow-unsupported-compiler"))
    return std::nullopt;
  const std::string path = compiler_in_use();
  const auto compiler = path.empty() ? std::nullopt : identify_compiler(path);
  if (!compiler || !rules::is_too_new_for(*nvcc.version, *compiler)) return std::nullopt;
  const HostCompiler last = rules::last_host_compiler(*nvcc.version, compiler->kind).value();
  Finding finding{reason::kHostCompiler, Severity::warning, Basis::documented,
                  format("toolkit {} takes host compilers up to {}, but {} is {}",
                         nvcc.version->str(), last.label(), path, compiler->label())};
  finding.remedies = {another_compiler(last)};
  if (const auto later = rules::first_toolkit_for(*compiler))
    finding.remedies.push_back({.advice = Advice::use_later_toolkit,
                                .actions = {action::Install{}},
                                .names = {later->str()},
                                .toolkit = later});
  return finding;
}

}  // namespace cuvet::machine
