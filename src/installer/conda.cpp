#include "installer/conda.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/host.hpp"
#include "base/text.hpp"
#include "installer/fact_cache.hpp"
#include "project/conda_project.hpp"

namespace cuvet::installer {
namespace {

using CondaJson = nlohmann::json;

constexpr Version kAnyDriver{99, 0};

// Warnings may come before the JSON, and after it.
CondaJson json_in(std::string_view output) {
  const size_t start = output.starts_with('{') ? 0 : output.find("\n{");
  const size_t end = output.rfind("\n}");
  if (start == std::string_view::npos || end == std::string_view::npos || end < start) return {};
  const auto is_shallow = [](int depth, CondaJson::parse_event_t, const CondaJson&) {
    return depth < 8;
  };
  return CondaJson::parse(output.substr(start, end + 2 - start), is_shallow, false);
}

void add_records(CondaAnswer& answer, const CondaJson& list) {
  for (const CondaJson& each : list) {
    auto record = conda::Record::at(each.value("url", ""));
    if (!record) continue;
    // An address has characters such as + and ! escaped.
    record->version = each.value("version", record->version);
    record->hash = each.value("sha256", CondaJson()).is_string() ? each.at("sha256") : "";
    record->size = each.value("size", uint64_t{0});
    record->depends.emplace();
    for (const std::string& need : each.value("depends", std::vector<std::string>()))
      record->add_dependency(need);
    for (const CondaJson& limit : each.value("constrains", CondaJson()))
      record->add_constraint(limit.get<std::string>());
    answer.records.push_back(std::move(*record));
  }
}

// The solvers draw their conflicts as trees.
std::string on_one_line(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : split_any(text, " \t\r\n")) {
    if (!word.starts_with("\xe2\x94")) words.emplace_back(word);
  }
  return shortened(without_secrets(join(words, " ")), 500);
}

}  // namespace

const conda::Record* CondaAnswer::find(std::string_view name) const {
  const auto found = std::ranges::find(records, name, &conda::Record::name);
  return found == records.end() ? nullptr : &*found;
}

CondaAnswer read_conda_answer(std::string_view output) try {
  const CondaJson document = json_in(output);
  CondaAnswer answer;
  if (document.contains("actions")) {
    // conda describes in full only what it has to fetch, and its package folder is empty.
    const CondaJson& actions = document.at("actions");
    add_records(answer, actions.at("LINK"));
    if (answer.records.empty()) add_records(answer, actions.at("FETCH"));
    if (answer.records.size() == actions.at("LINK").size())
      answer.status = Resolution::Status::resolved;
  } else if (document.contains("result")) {
    add_records(answer, document.at("result").at("pkgs"));
  } else if (document.contains("exception_name") || document.contains("log_history")) {
    std::string text = document.value("message", "");
    for (const CondaJson& entry : document.value("log_history", CondaJson())) {
      if (text.empty() && entry.value("level", "") != "warning") text = entry.value("message", "");
    }
    answer.message = on_one_line(text);
    const bool is_missing = contains(text, "does not exist") || contains(text, "not available");
    if (!is_missing && (document.contains("solver_problems") ||
                        contains(document.value("exception_name", ""), "Unsatisfiable")))
      answer.status = Resolution::Status::conflict;
  } else if (document.is_object() && document.size() == 1) {
    add_records(answer, document.front());
  }
  if (!answer.ok() && answer.message.empty()) answer.message = on_one_line(output);
  return answer;
} catch (const CondaJson::exception&) {
  return {.message = "its answer has a form that cuvet does not know"};
}

std::vector<std::string> channel_options(const conda::EnvironmentFile& file) {
  std::vector<std::string> words;
  if (file.only_these_channels && !file.channels.empty()) words.emplace_back("--override-channels");
  for (const std::string& channel : file.channels) {
    if (!channel.starts_with('-')) words.insert(words.end(), {"-c", channel});
  }
  return words;
}

platform::ChildResult Conda::run(std::vector<std::string> words, const std::string& package_folder,
                                 Version cuda) const {
  Environment variables = platform::current_environment();
  variables["CONDA_PKGS_DIRS"] = package_folder;
  variables["CONDA_OVERRIDE_CUDA"] = cuda.str();
  variables["CONDA_SUBDIR"] = project::conda_subdir(settings_.interpreter.platform);
  if (const auto glibc = settings_.interpreter.glibc; glibc || kIsWindows)
    variables["CONDA_OVERRIDE_GLIBC"] = glibc.value_or(Version{2, 28}).str();
  words.insert(words.begin(), program_);
  words.emplace_back("--json");
  return platform::run_program(words, std::chrono::minutes(20), ".", &variables);
}

// Only the channels' indexes are ever put there.
std::string Conda::index_folder() const {
  return (cache_folder().empty() ? work_.path() : cache_folder()) + "/conda-indexes";
}

CondaAnswer Conda::solve(const std::vector<std::string>& specs, bool for_any_driver) const {
  std::vector<std::string> words{"create", "--dry-run", "-y", "-p", work_.path() + "/new"};
  if (settings_.offline) words.emplace_back("--offline");
  for (const auto* more : {&settings_.channel_options, &specs})
    words.insert(words.end(), more->begin(), more->end());
  const auto result = run(words, index_folder(), for_any_driver ? kAnyDriver : settings_.cuda);
  return result.output.empty() ? CondaAnswer{.message = "it " + result.ending()}
                               : read_conda_answer(result.output);
}

std::vector<conda::Record> Conda::search(const std::string& name) const {
  std::vector<std::string> words{"search", name};
  if (settings_.offline) words.emplace_back("--offline");
  words.insert(words.end(), settings_.channel_options.begin(), settings_.channel_options.end());
  return read_conda_answer(run(words, index_folder(), settings_.cuda).output).records;
}

std::string Conda::download(const std::vector<const conda::Record*>& records,
                            const std::string& folder) const {
  const std::string list = work_.path() + "/explicit.txt";
  const std::string prefix = work_.path() + "/downloads";
  platform::NewFile file(list, 0600);
  file.write("@EXPLICIT\n");
  for (const conda::Record* record : records)
    file.write(record->address + (record->hash.empty() ? "" : "#" + record->hash) + "\n");
  file.commit();
  const auto result =
      run({"create", "--download-only", "-y", "-p", prefix, "--file", list}, folder, kAnyDriver);
  // mamba enters even this empty folder in the user's list of environments.
  if (contains(base_name(program_), "mamba"))
    run({"env", "remove", "-y", "-p", prefix}, folder, kAnyDriver);
  return result.ok() ? "" : read_conda_answer(result.output).message;
}

}  // namespace cuvet::installer
