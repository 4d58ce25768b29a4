#include "pick/conda_search.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "rules/conda_packages.hpp"
#include "rules/tables.hpp"

namespace cuvet::pick {
namespace {

using conda::Record;
using conda::Spec;
using installer::CondaAnswer;
using installer::is_cuda_build;

constexpr size_t kMostCondaRounds = 5;

bool is_asked(const std::vector<Spec>& specs, const Record& record) {
  return std::ranges::count(specs, record.name, &Spec::name) > 0;
}

// A build string is only a hash, as in py311h1a2b3c4_0, unless the package comes in variants.
bool comes_in_variants(const Record& record) {
  return is_letter(record.build.empty() ? ' ' : record.build[0]) &&
         !record.build.starts_with('h') && !record.build.starts_with("py");
}

// Returns nothing if no word in the build string sets the CUDA builds apart.
std::string spec_for_builds_like(const Record& record) {
  for (const char* word : {"cuda", "gpu", "_cu1"}) {
    if (contains(record.build, word)) return format("{}=*=*{}*", record.name, word);
  }
  return "";
}

// The CUDA versions whose toolkits can target all the GPUs.
std::pair<Version, Version> toolkits_for_all(const std::vector<Target>& targets) {
  std::pair<Version, Version> range{{}, {99, 0}};
  for (const Target& target : targets) {
    const rules::Architecture* gpu = rules::find_architecture(target.cc());
    if (gpu == nullptr) continue;
    range = {std::max(range.first, gpu->first_toolkit),
             std::min(range.second, gpu->last_toolkit.value_or(range.second))};
  }
  return range;
}

// Returns nothing if the CUDA version is within these limits already.
std::string limit_for(const Record& cuda, Version first, Version last) {
  const Version own = Version::parse(cuda.version).value_or(first);
  if (own >= first && own <= last) return "";
  const std::string from = own < first ? format(">={},", first.str()) : "";
  if (last.major == 99) return cuda.name + from.substr(0, from.size() - 1);
  // cudatoolkit's versions have a third number.
  return cuda.name == "cudatoolkit"
             ? format("{}{}<{}.{}", cuda.name, from, last.major, last.minor + 1)
             : format("{}{}<={}", cuda.name, from, last.str());
}

bool keeps_versions(const CondaAttempt& attempt, const CondaAnswer& before) {
  return std::ranges::all_of(before.records, [&](const Record& record) {
    const Record* after = attempt.set.find(record.name);
    return !is_asked(attempt.specs, record) || installer::is_cuda_component(record) ||
           (after != nullptr && after->version == record.version);
  });
}

const Record* culprit_of(const CondaAttempt& attempt) {
  const auto found = std::ranges::find_if(attempt.set.records, [&](const Record& record) {
    return !attempt.outcome.involved.empty() &&
           python::normal_name(record.name) == attempt.outcome.involved[0];
  });
  return found == attempt.set.records.end() ? nullptr : &*found;
}

}  // namespace

std::vector<std::string> CondaAttempt::all_specs() const {
  std::vector<std::string> all;
  for (const Spec& spec : specs) {
    const auto says_more = [&](const std::string& other) {
      return Spec::parse(other).value().name == spec.text;
    };
    if (std::ranges::none_of(added, says_more)) all.push_back(spec.text);
  }
  all.insert(all.end(), added.begin(), added.end());
  return all;
}

bool CondaSearch::judge(CondaAttempt& attempt) {
  installer::CondaFacts facts = resolver_.gather(attempt.set);
  attempt.outcome = evaluator_.evaluate(std::move(facts.inventory));
  attempt.unread = std::move(facts.unread);
  attempt.passed_over = std::move(facts.passed_over);
  attempt.notes = std::move(facts.notes);
  return runs(attempt.outcome.verdict) || attempt.outcome.verdict == Verdict::unknown;
}

void CondaSearch::learn_cuda_builds(const std::vector<Spec>& specs, const CondaAnswer& set) {
  // Beside another GPU package, a CPU build in a file may be just what its owner chose.
  const bool uses_the_gpu = std::ranges::any_of(set.records, [&](const Record& record) {
    return is_cuda_build(record) && is_asked(specs, record);
  });
  for (const Record& record : set.records) {
    const bool is_known = resolver_.is_known_gpu_package(record);
    if (is_cuda_build(record) || is_known) tied_to_cuda_.insert(record.name);
    if (installer::is_cuda_component(record) || !(is_asked(specs, record) || is_known)) continue;
    if (is_cuda_build(record)) {
      wanted_.try_emplace(record.name, spec_for_builds_like(record));
      continue;
    }
    const bool was_typed = typed_ && is_asked(specs, record) && record.name != "python";
    if (has_cuda_builds_.contains(record.name) ||
        !(was_typed || comes_in_variants(record) || contains(record.build, "cpu")))
      continue;
    std::string spec;
    for (const Record& build : resolver_.search(record.name)) {
      if (is_cuda_build(build) && !contains(spec, "cuda")) spec = spec_for_builds_like(build);
    }
    has_cuda_builds_[record.name] = !spec.empty();
    if (spec.empty() || (uses_the_gpu && !was_typed)) continue;
    wanted_[record.name] = spec;
    tied_to_cuda_.insert(record.name);
    reasons_[record.name] = "it is a CPU build";
  }
}

std::vector<std::string> CondaSearch::cpu_builds_in(const CondaAnswer& set) const {
  std::vector<std::string> names;
  for (const auto& [name, has_some] : has_cuda_builds_) {
    const Record* record = set.find(name);
    if (has_some && record != nullptr && !is_cuda_build(*record)) names.push_back(name);
  }
  return names;
}

// conda takes a CPU build without a word wherever that meets the specs more easily.
std::optional<CondaAttempt> CondaSearch::solve(CondaAttempt attempt) {
  for (;;) {
    attempt.set = resolver_.solve(attempt.all_specs());
    if (!attempt.set.ok()) {
      last_refusal_ = attempt.set.message;
      return std::nullopt;
    }
    const auto lacking = std::ranges::find_if(wanted_, [&](const auto& entry) {
      const Record* record = attempt.set.find(entry.first);
      return record != nullptr && !is_cuda_build(*record);
    });
    if (lacking == wanted_.end()) return attempt;
    if (lacking->second.empty() || std::ranges::count(attempt.added, lacking->second) > 0)
      return std::nullopt;
    attempt.added.push_back(lacking->second);
  }
}

// The sets to try, the best first. A CUDA that suits both the driver and the GPUs goes before
// conda's own choice, unless it holds back a package that was asked for.
std::vector<CondaAttempt> CondaSearch::with_each_cuda(const CondaAttempt& plain) {
  const Record* cuda = installer::cuda_version_record(plain.set);
  if (cuda == nullptr) return {plain};
  const auto [first, last] = toolkits_for_all(evaluator_.targets());
  const Version driver = resolver_.driver_cuda();
  const bool suits_gpus = limit_for(*cuda, first, last).empty();
  std::vector<CondaAttempt> attempts;
  for (const Version most : {std::min(last, driver), last}) {
    CondaAttempt limited = plain;
    limited.added.push_back(limit_for(*cuda, first, most));
    if (limited.added.back().empty()) continue;
    if (auto solved = solve(std::move(limited))) attempts.push_back(std::move(*solved));
    reasons_.try_emplace(cuda->name,
                         suits_gpus ? format("the driver takes CUDA only up to {}", driver.str())
                                    : "it cannot target the GPU");
  }
  const auto holds_back = [&](const CondaAttempt& each) {
    return suits_gpus && !keeps_versions(each, plain.set);
  };
  attempts.insert(std::ranges::find_if(attempts, holds_back), plain);
  return attempts;
}

std::optional<CondaAttempt> CondaSearch::find_with(const std::vector<Spec>& specs) {
  CondaAttempt limits{specs};
  const CondaAnswer& own_choice = resolver_.solve(limits.all_specs());
  if (!own_choice.ok()) return std::nullopt;
  learn_cuda_builds(specs, own_choice);
  for (const Spec& spec : specs) {
    for (const std::string_view compiler : rules::compilers_needed_by(spec.name)) {
      // Before CUDA 12, the toolkit is one package, and has no nvcc.
      if (own_choice.find(compiler) == nullptr && own_choice.find("cudatoolkit") == nullptr)
        limits.added.emplace_back(compiler);
    }
  }
  for (size_t round = 0; round < kMostCondaRounds; ++round) {
    const auto plain = solve(limits);
    if (!plain) {
      if (const auto names = cpu_builds_in(own_choice); round == 0 && !names.empty())
        add_distinct(
            obstacles_,
            format(
                "No CUDA build of {} can be installed with the rest and this driver. {} says: {}",
                join(names, " and "), resolver_.name(), last_refusal_));
      return std::nullopt;
    }
    std::string earlier;
    for (CondaAttempt& attempt : with_each_cuda(*plain)) {
      if (judge(attempt)) return std::move(attempt);
      const Record* culprit = culprit_of(attempt);
      if (culprit == nullptr) continue;
      add_distinct(obstacles_, format("{} (build {}) does not run: {}.", culprit->label(),
                                      culprit->build, attempt.outcome.why));
      reasons_[culprit->name] = attempt.outcome.why;
      if (earlier.empty()) earlier = format("{}<{}", culprit->name, culprit->version);
    }
    if (earlier.empty()) return std::nullopt;
    std::erase_if(limits.added, [&](const std::string& spec) {
      return spec.starts_with(earlier.substr(0, earlier.find('<') + 1));
    });
    limits.added.push_back(earlier);
  }
  was_cut_short_ = true;
  return std::nullopt;
}

std::optional<CondaAttempt> CondaSearch::find(const std::vector<Spec>& specs) {
  if (auto found = find_with(specs)) return found;
  std::vector<Spec> loose;
  bool has_changed = false;
  for (const Spec& spec : specs) {
    const rules::CondaRole role = rules::conda_role(spec.name);
    has_changed |= role == rules::CondaRole::part_of_cuda && !spec.is_bare();
    if (role == rules::CondaRole::part_of_cuda) loose.push_back(spec.loosened());
    if (role == rules::CondaRole::none) loose.push_back(spec);
  }
  if (loose.empty()) return std::nullopt;
  if (auto found = has_changed || loose.size() < specs.size() ? find_with(loose) : std::nullopt)
    return found;
  has_changed = false;
  for (Spec& spec : loose) {
    const bool is_tied =
        tied_to_cuda_.contains(spec.name) || resolver_.is_known_gpu_package({spec.name});
    has_changed |= is_tied && !spec.is_bare();
    if (is_tied) spec = spec.loosened();
  }
  return has_changed ? find_with(loose) : std::nullopt;
}

}  // namespace cuvet::pick
