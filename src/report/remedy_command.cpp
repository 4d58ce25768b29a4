#include "report/remedy_command.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "model/tree.hpp"
#include "remedy/toolkit_install.hpp"

namespace cuvet::report {
namespace {

class LineWriter {
 public:
  explicit LineWriter(const Setting& setting) : setting_(setting) {}

  std::string operator()(const action::Install& install) const {
    std::vector<std::string> words = install.arguments;
    // Otherwise uv takes every package that the extra index has from there, in whatever version.
    if (install.installer == Installer::pip && setting_.uses_uv &&
        std::ranges::count(words, "--extra-index-url") > 0)
      words.insert(words.end(), {"--index-strategy", "unsafe-best-match"});
    return installer_line(install.installer, "install", words);
  }

  std::string operator()(const action::Uninstall& uninstall) const {
    const char* verb = uninstall.installer == Installer::conda ? "remove"
                       : is_uv(uninstall.installer)            ? "uninstall"
                                                               : "uninstall -y";
    return installer_line(uninstall.installer, verb, uninstall.packages);
  }

  std::string operator()(const action::AddLibraryFolders& add) const {
    using Base = action::AddLibraryFolders::Base;
    if (add.base == Base::none) return library_path_command(word(join(add.folders, ":")));
    if (add.base == Base::site_packages && setting_.shell == Shell::powershell)
      return dll_path_line(add.folders);
    if (add.base == Base::site_packages) return site_packages_path_command(add.folders, python());
    const std::string prefix =
        setting_.conda_prefix.empty() ? "$CONDA_PREFIX" : word(setting_.conda_prefix);
    return library_path_command(format("{}/{}", prefix, join(add.folders, ":" + prefix + "/")));
  }

  std::string operator()(const action::SetVariable& set) const {
    return set_variable_command(set.name, set.value, setting_.shell);
  }
  std::string operator()(const action::UnsetVariables& unset) const {
    return unset_variables_command(unset.names, setting_.shell);
  }
  std::string operator()(const action::Rebuild& rebuild) const { return rebuild.flags; }
  std::string operator()(const action::UpdateDriver& /*update*/) const { return ""; }
  std::string operator()(const action::Configure& configure) const { return configure.setting; }
  std::string operator()(const action::Run& run) const { return words_of(run.words); }
  std::string operator()(const action::RunLine& run) const { return run.line; }

 private:
  bool is_powershell() const { return setting_.shell == Shell::powershell; }
  bool is_uv(Installer installer) const {
    return installer == Installer::uv || (installer == Installer::pip && setting_.uses_uv);
  }

  std::string word(std::string_view text) const {
    return is_powershell() ? powershell_word(text) : posix_word(text);
  }

  std::string words_of(std::vector<std::string> words) const {
    for (std::string& each : words) each = word(each);
    return join(words, " ");
  }

  // PowerShell takes a quoted first word for a string, unless & comes before it.
  std::string python() const {
    const std::string words = setting_.python.empty() ? "python" : words_of(setting_.python);
    return is_powershell() && words.starts_with('\'') ? "& " + words : words;
  }

  // pip expands ${NAME} only in a file, so on a command line the shell has to.
  std::string word_with_variables(const std::string& text) const {
    std::string quoted = "\"";
    for (size_t i = 0; i < text.size(); ++i) {
      const size_t end = text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", i + 2);
      if (text.compare(i, 2, "${") == 0 && end != std::string::npos && end > i + 2 &&
          text[end] == '}') {
        quoted +=
            format("${{{}{}}}", is_powershell() ? "env:" : "", text.substr(i + 2, end - i - 2));
        i = end;
      } else if (is_letter(text[i]) || is_digit(text[i]) ||
                 contains("-_+./:=@#%&? ", text.substr(i, 1))) {
        quoted += text[i];
      } else {
        return word(text);
      }
    }
    return contains(text, "${") ? quoted + '"' : word(text);
  }

  std::string installer_line(Installer installer, std::string_view verb,
                             std::vector<std::string> arguments) const {
    if (arguments.empty()) return "";
    for (std::string& each : arguments) each = word_with_variables(each);
    const std::string rest = join(arguments, " ");
    if (installer == Installer::conda) {
      const std::string& prefix = setting_.conda_prefix;
      return format("{} {} {}{}", setting_.conda, verb,
                    prefix.empty() ? "" : format("-y -p {} ", word(prefix)), rest);
    }
    if (setting_.python.empty())
      return format("{}pip {} {}", is_uv(installer) ? "uv " : "", verb, rest);
    return is_uv(installer)
               ? format("uv pip {} --python {} {}", verb, word(setting_.python[0]), rest)
               : format("{} -m pip {} {}", python(), verb, rest);
  }

  // On Windows, NVIDIA's wheels keep their DLLs in bin.
  std::string dll_path_line(std::vector<std::string> folders) const {
    for (std::string& folder : folders) {
      folder =
          format("$site/{}/bin{}", folder_of(folder), contains(folder, "/cu1") ? "/x86_64" : "");
      std::ranges::replace(folder, '/', '\\');
    }
    return format(R"ps($site = {} -c "import sysconfig; print(sysconfig.get_path('platlib'))"; )ps"
                  R"ps($env:PATH = "{};$env:PATH")ps",
                  python(), join(folders, ";"));
  }

  const Setting& setting_;
};

}  // namespace

std::string command_of(const std::vector<Action>& actions, const Setting& setting) {
  std::vector<std::string> lines;
  for (const Action& action : actions) {
    std::string line = std::visit(LineWriter(setting), action);
    if (!line.empty()) lines.push_back(std::move(line));
  }
  return join(lines, then_run(setting.shell));
}

std::string toolkit_command(const std::optional<Version>& toolkit, const Setting& setting) {
  return toolkit ? command_of(remedy::install_toolkit(*toolkit, setting), setting) : "";
}

std::string command_of(const Remedy& remedy) {
  const std::string own = command_of(remedy.actions, remedy.setting);
  return own.empty() && !remedy.alternatives.empty() ? command_of(remedy.alternatives[0]) : own;
}

}  // namespace cuvet::report
