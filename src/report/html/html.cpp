// The page is data/report.html, with its style and script. All that comes from binaries reaches it
// as JSON, and its script only ever sets that as text.
#include "report/html/html.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "report/answer.hpp"
#include "report/html/page_parts.hpp"
#include "rules/load.hpp"

namespace cuvet::report {
namespace {

std::string_view last_name(std::string_view path) {
  return base_name(path.substr(0, path.find_last_not_of('/') + 1));
}

// From the given path's own name on.
std::string short_path(const Place& place) {
  Location location = place.location;
  std::string& first = location.names.front();
  const std::string_view given = place.argument.empty() ? first : place.argument;
  if (first.starts_with(given) && !last_name(given).empty())
    first.erase(0, last_name(given).data() - given.data());
  return location.str();
}

std::string short_name(const Gpu& gpu) {
  std::string_view name = gpu.name;
  for (const std::string_view brand : {"NVIDIA ", "NVIDIA-", "GeForce "})
    name.remove_prefix(name.starts_with(brand) ? brand.size() : 0);
  return std::string(name);
}

// Most cells say the same of most files, so each account is stored once.
class Accounts {
 public:
  size_t add(const FileResult& file) {
    std::vector<Finding> findings;
    for (const Finding& finding : file.findings) {
      if (finding.reason == reason::kNative || finding.reason == reason::kLoadedOnDemand) continue;
      const size_t shown = std::min<size_t>(finding.kernels.size(), 3);
      findings.push_back(
          {finding.reason,
           finding.severity,
           finding.basis,
           finding.message,
           finding.error,
           finding.evidence,
           {finding.kernels.begin(), finding.kernels.begin() + static_cast<ptrdiff_t>(shown)},
           false,
           finding.remedies});
    }
    Json account = {{"path", short_path(file.file->place)},
                    {"package", file.file->package},
                    {"verdict", name_of(file.verdict)},
                    {"optional", file.is_optional()},
                    {"findings", json_of(findings)}};
    const auto [known, added] = index_.try_emplace(json_text(account), list.size());
    if (added) list.push_back(std::move(account));
    return known->second;
  }

  Json list = Json::array();

 private:
  std::map<std::string, size_t> index_;
};

Json cell_json(const TargetResult& result, Accounts& accounts) {
  constexpr size_t kFilesInACell = 200;
  const bool supported = rules::gpu_support(result.target) == rules::GpuSupport::supported;
  Json files = Json::array();
  size_t more = 0;
  for (const FileResult& file : result.files) {
    if (!uses_cuda(file.facts()) && file.findings.empty()) continue;
    if (files.size() == (supported ? kFilesInACell : 1)) {
      ++more;
    } else {
      files.push_back(accounts.add(file));
    }
  }
  std::vector<Finding> findings = result.findings;
  std::erase_if(findings,
                [](const Finding& finding) { return finding.reason == reason::kDriverAssumed; });
  const Gpu& gpu = result.target.gpu;
  const bool bare = gpu.name == gpu.cc.sm();
  return {{"gpu", short_name(gpu)},
          {"about", format("{}{}", bare ? rules::example_gpus(gpu.cc) : gpu.cc.sm(),
                           gpu.cpu == object::Machine::aarch64 ? ", arm64" : "")},
          {"driver", result.target.driver.text},
          {"assumed", result.target.driver.assumed},
          {"cuda", result.target.driver.cuda().str()},
          {"verdict", name_of(result.verdict)},
          {"culprits", culprits_of(result)},
          {"cause", cause_of(result)},
          {"supported", supported},
          {"min_driver", or_null(result.min_driver)},
          {"findings", json_of(findings)},
          {"files", std::move(files)},
          {"more", more}};
}

Json kinds_json(const CheckResult& check, Accounts& accounts) {
  Json kinds = Json::array();
  for (size_t i = 0; !check.survey && i < check.results.size(); ++i) {
    Json kind = {{"now", cell_json(check.results[i], accounts)}, {"changes", Json::array()}};
    if (!check.fleet.empty())
      kind.update(Json{{"size", size_of_kind(check.fleet[i])}, {"nodes", check.fleet[i].nodes}});
    if (check.upgrade) kind["after"] = cell_json(check.upgrade->results[i], accounts);
    kinds.push_back(std::move(kind));
  }
  if (!check.upgrade) return kinds;
  for (const PackageChange& change : check.upgrade->changes) {
    kinds[change.kind]["changes"].push_back({{"package", change.package},
                                             {"before", name_of(change.before)},
                                             {"after", name_of(change.after)},
                                             {"word", word_for(change)},
                                             {"detail", detail_of(change)}});
  }
  return kinds;
}

Json grid_json(const CheckResult& check, Accounts& accounts) {
  const auto key = [](const Target& target) { return std::pair(target.label(), target.gpu.cpu); };
  std::map<std::pair<std::string, Cpu>, const TargetResult*> asked;
  std::set<std::string> proposed;
  for (size_t i = 0; !check.survey && i < check.results.size(); ++i) {
    asked.emplace(key(check.results[i].target), &check.results[i]);
    const std::string& now = check.results[i].target.driver.text;
    if (check.upgrade && check.upgrade->results[i].target.driver.text != now)
      proposed.insert(check.upgrade->results[i].target.driver.text);
  }
  Json cells = Json::array();
  for (const TargetResult& result : check.grid) {
    const auto same = asked.find(key(result.target));
    cells.push_back(cell_json(same == asked.end() ? result : *same->second, accounts));
    cells.back().update(Json{{"asked", same != asked.end()},
                             {"proposed", proposed.contains(result.target.driver.text)}});
  }
  return cells;
}

Json answer_json(const CheckResult& check) {
  Answer answer = answer_of(check);
  const auto running = std::ranges::count_if(check.results, runs, &TargetResult::verdict);
  const TargetResult& only = check.results.front();
  if (!check.driver_failures.empty()) {
    answer.text = "no CUDA program runs on this machine: " + check.driver_failures[0].message;
  } else if (check.survey && check.path_errors.empty()) {
    answer = {"no GPU given", Verdict::unknown,
              format("it runs on {} of {} architectures", running, check.results.size())};
  } else if (check.results.size() == 1 && check.fleet.empty() && !check.upgrade &&
             check.path_errors.empty()) {
    answer.text = format("{} {} with driver {}", running > 0 ? "runs on" : "on",
                         short_name(only.target.gpu), only.target.driver.text);
  }
  return {{"word", answer.word}, {"tone", name_of(answer.tone)}, {"text", answer.text}};
}

std::vector<Remedy> plan_of(const CheckResult& check) {
  if (check.upgrade) return check.upgrade->plan;
  std::vector<Remedy> plan = check.plan;
  for (const TargetResult& result : check.results) {
    for (const Remedy& fix : result.fixes) {
      if (check.fleet.empty() && !check.survey && std::ranges::count(plan, fix) == 0)
        plan.push_back(fix);
    }
  }
  return plan;
}

}  // namespace

std::string check_html(const CheckResult& check) {
  Accounts accounts;
  std::vector<std::string> names;
  for (const std::string& path : check.paths) names.emplace_back(last_name(path));
  Json data = {{"title", join_some(names, 3)},
               {"answer", answer_json(check)},
               {"is_fleet", !check.fleet.empty()},
               {"upgrade", check.upgrade ? Json(check.upgrade->driver) : Json()},
               {"kinds", kinds_json(check, accounts)},
               {"cells", grid_json(check, accounts)},
               {"plan", json_of(plan_of(check))},
               {"notes", check.notes},
               {"unread", Json::array()},
               {"packages", Json::array()},
               {"sizes", Json::array()}};
  data["files"] = std::move(accounts.list);
  for (UnreadNodes nodes : check.unread) {
    nodes.file = std::string(last_name(nodes.file));
    data["unread"].push_back(nodes.text());
  }
  for (const PackageRow& row : check.matrix) {
    Json verdicts = Json::array();
    for (const Verdict verdict : row.verdicts) verdicts.push_back(name_of(verdict));
    data["packages"].push_back({{"name", row.name}, {"verdicts", std::move(verdicts)}});
  }
  for (const TargetSize& size : check.sizes) {
    data["sizes"].push_back({{"target", size.target},
                             {"bytes", size.stored_bytes},
                             {"text", human_bytes(size.stored_bytes)}});
  }
  for (const rules::CudaError& error : rules::cuda_errors())
    data["errors"][std::to_string(error.code)] = rules::describe_cuda_error(error.code);
  return page_from("report", data);
}

}  // namespace cuvet::report
