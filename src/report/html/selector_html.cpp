#include "report/html/selector_html.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "report/html/page_parts.hpp"
#include "report/remedy_command.hpp"
#include "report/remedy_words.hpp"
#include "rules/target.hpp"

namespace cuvet::report {
namespace {

// Most texts, answers and rows recur, so the page holds each once and refers to it by number.
class Numbered {
 public:
  size_t number_of(const Json& value) {
    const auto [known, is_new] = numbers_.try_emplace(json_text(value), list.size());
    if (is_new) list.push_back(value);
    return known->second;
  }
  Json list = Json::array();

 private:
  std::map<std::string, size_t> numbers_;
};

const char* tone_of(const pick::Pick& pick) {
  if (pick.answer == pick::Answer::unknown) return "unknown";
  if (pick.answer != pick::Answer::found || !pick.moved_pins.empty()) return "fails";
  return pick.compiles_at_start ? "jit" : "native";
}

// [tone, command, what to run afterwards, sentences...]
Json answer_json(const pick::Pick& pick, Numbered& texts) {
  const bool is_windows = pick.interpreter.platform == catalog::Platform::windows_x86_64;
  const Setting setting{.shell = is_windows ? Shell::powershell : Shell::posix};
  std::vector<std::string> lines{tone_of(pick), command_of(pick.command, setting),
                                 pick.then ? command_of(pick.then->actions, setting) : ""};
  for (const pick::Picked& each : pick.packages) {
    if (!each.why.empty())
      lines.push_back(format("A plain install would take {}{}, which will not do: {}.",
                             contains(each.instead_of, " ") ? "" : each.name + " ", each.instead_of,
                             each.why));
  }
  for (const std::string& reason : pick.reasons) lines.push_back(shortened(reason, 300));
  if (!pick.min_driver.empty()) lines.push_back(format("Minimum driver: {}.", pick.min_driver));
  if (pick.then) lines.push_back(text_of(*pick.then));
  std::ranges::copy(pick.notes, std::back_inserter(lines));
  if (std::ranges::count(pick.packages, catalog::Source::documented, &pick::Picked::source) > 0)
    lines.emplace_back(
        "cuvet has not read this build, and goes by the GPUs that PyTorch lists for it.");
  Json numbers = Json::array();
  for (const std::string& line : lines) numbers.push_back(texts.number_of(line));
  return numbers;
}

Json gpu_json(const Gpu& gpu) {
  std::vector<std::string> names{gpu.name};
  if (const auto known = rules::well_known_gpus(gpu.cc); gpu.name == gpu.cc.sm() && !known.empty())
    names.assign(known.begin(), known.end());
  const rules::Architecture* architecture = rules::find_architecture(gpu.cc);
  const bool is_dropped =
      rules::last_branch_for(gpu).number < rules::driver_branches().back().number;
  return {{"names", names},
          {"title", architecture == nullptr ? gpu.cc.sm()
                                            : format("{} ({})", architecture->name, gpu.cc.sm())},
          {"drivers",
           format("{} {}", rules::first_branch_for(gpu).number,
                  is_dropped ? format("to {}", rules::last_branch_for(gpu).number) : "or later")}};
}

}  // namespace

std::string selector_html(const app::Selector& selector) {
  Json data{{"date", selector.date}, {"python", format("3.{}", selector.python)}};
  for (const Gpu& gpu : selector.gpus) data["gpus"].push_back(gpu_json(gpu));
  for (const DriverInfo& driver : selector.drivers)
    data["drivers"].push_back({{"name", driver.text}, {"cuda", driver.cuda().str()}});
  for (const app::Selector::System& system : selector.systems) {
    Json frameworks = Json::array();
    for (const auto& [package, title, versions] : system.frameworks)
      frameworks.push_back({{"package", package}, {"title", title}, {"versions", versions}});
    data["systems"].push_back({{"name", name_of(system.platform)}, {"frameworks", frameworks}});
  }
  Numbered texts;
  Numbered answers;
  Numbered rows;
  for (const app::Selector::Choice& choice : selector.choices) {
    Json row = Json::array();
    for (const pick::Pick& pick : choice.answers)
      row.push_back(answers.number_of(answer_json(pick, texts)));
    data["choices"].push_back(rows.number_of(row));
  }
  data.update(Json{{"texts", texts.list}, {"answers", answers.list}, {"rows", rows.list}});
  return page_from("selector", data);
}

}  // namespace cuvet::report
