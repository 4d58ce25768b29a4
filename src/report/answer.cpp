#include "report/answer.hpp"

#include <algorithm>
#include <memory_resource>
#include <unordered_map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "rules/jit_cost.hpp"
#include "rules/tables.hpp"

namespace cuvet::report {
namespace {

std::string share_with(const CheckResult& check, const Upgrade& upgrade,
                       bool (*wanted)(const PackageChange&)) {
  std::vector<bool> chosen(check.results.size());
  std::vector<std::string> names;
  for (const PackageChange& change : upgrade.changes) {
    if (!wanted(change)) continue;
    chosen[change.kind] = true;
    if (std::ranges::count(names, change.package) == 0) names.push_back(change.package);
  }
  return names.empty()
             ? ""
             : format("{} on {}", join_some(names, 3), share_of_fleet(check, chosen, false));
}

Answer upgrade_answer(const CheckResult& check, const Upgrade& upgrade) {
  std::vector<std::string> parts;
  const auto tell = [&](const char* lead, bool (*wanted)(const PackageChange&)) {
    if (const std::string share = share_with(check, upgrade, wanted); !share.empty())
      parts.push_back(lead + share);
  };
  const bool breaks = upgrade.has(Change::lost);
  const bool in_doubt = upgrade.has(Change::unknown) || !check.unread.empty();
  if (!breaks)
    parts.emplace_back(in_doubt ? "breaks nothing that could be judged" : "breaks nothing");
  tell("breaks ", [](const PackageChange& c) { return c.change == Change::lost; });
  tell("gains ", [](const PackageChange& c) { return c.change == Change::gained; });
  tell("does not mend ",
       [](const PackageChange& c) { return c.change == Change::same && !runs(c.after); });
  tell("starts with a cold JIT cache for ",
       [](const PackageChange& c) { return c.cold_bytes > 0; });
  return {breaks     ? "breaks"
          : in_doubt ? "unknown"
                     : "safe",
          breaks     ? Verdict::fails
          : in_doubt ? Verdict::unknown
                     : Verdict::native,
          format("the upgrade to {} {}", upgrade.driver, join(parts, "; it "))};
}

}  // namespace

std::string share_of_fleet(const CheckResult& check, const std::vector<bool>& chosen, bool wholly) {
  const bool named =
      !check.fleet.empty() &&
      std::ranges::none_of(check.fleet, [](const NodeKind& kind) { return kind.nodes.empty(); });
  uint64_t all = 0;
  uint64_t some = 0;
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_map<std::string_view, bool> nodes(&arena);
  size_t listed = 0;
  for (const NodeKind& kind : check.fleet) listed += kind.nodes.size();
  nodes.reserve(listed);
  for (size_t i = 0; i < chosen.size(); ++i) {
    const uint64_t count = named ? 0 : check.fleet.empty() ? 1 : check.fleet[i].gpus;
    all += count;
    some += chosen[i] ? count : 0;
    if (!named) continue;
    for (const std::string& node : check.fleet[i].nodes) {
      bool& counts = nodes.try_emplace(node, chosen[i]).first->second;
      if (chosen[i] != wholly) counts = chosen[i];
    }
  }
  all += nodes.size();
  some += static_cast<uint64_t>(
      std::ranges::count_if(nodes, [](const auto& node) { return node.second; }));
  return format("{} of {}", with_commas(some), counted(all, named ? "node" : "GPU"));
}

Answer answer_of(const CheckResult& check) {
  if (!check.path_errors.empty()) {
    const auto& [path, finding] = check.path_errors[0];
    return {finding.reason == reason::kTooLarge ? "too large" : "false variant", Verdict::fails,
            format("{}: {}", base_name(path), finding.message)};
  }
  if (check.upgrade) return upgrade_answer(check, *check.upgrade);
  std::vector<bool> running;
  for (const TargetResult& result : check.results) running.push_back(runs(result.verdict));
  std::string text = "runs on " + share_of_fleet(check, running, true);
  if (!check.fleet.empty()) text += ", of " + counted(check.results.size(), "kind");
  if (!check.unread.empty()) text += "; some nodes could not be read";
  return {name_of(check.verdict()), check.verdict(), text};
}

std::string culprits_of(const TargetResult& result) {
  std::vector<std::string> names;
  for (const PackageResult& package : result.packages) {
    if (package.verdict > Verdict::native && runs(package.verdict) == runs(result.verdict))
      names.push_back(package.name);
  }
  return join_some(names, 2);
}

std::string cause_of(const TargetResult& result) {
  if (runs(result.verdict)) return {};
  const std::string_view why = rules::summary_of(result.files.front().reason);
  const std::string culprits = result.packages.size() > 1 ? culprits_of(result) : "";
  return culprits.empty() ? std::string(why) : format("{}: {}", culprits, why);
}

std::string_view word_for(const PackageChange& change) {
  if (change.change == Change::lost) return "breaks";
  if (change.change != Change::same) return name_of(change.change);
  if (!runs(change.after)) return "still fails";
  return change.cold_bytes > 0 ? "cold cache" : "";
}

std::string detail_of(const PackageChange& change) {
  if (change.cold_bytes > 0) {
    return format("compiles up to {} of PTX (roughly {})", human_bytes(change.cold_bytes),
                  rough_duration(rules::jit_seconds(change.cold_bytes)));
  }
  return runs(change.after) ? "" : std::string(rules::summary_of(change.reason));
}

}  // namespace cuvet::report
