#include "app/selector.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "base/csv.hpp"
#include "base/format.hpp"
#include "catalog/evaluate.hpp"
#include "platform/parallel.hpp"
#include "rules/embedded.hpp"
#include "rules/target.hpp"

namespace cuvet::app {
namespace {

// Nothing in the catalog runs on an earlier branch or GPU.
constexpr int kFirstBranch = 470;
constexpr Capability kFirstGpu{5, 0};

std::vector<std::string> newest_of_each_series(const catalog::Catalog& catalog,
                                               const std::string& name,
                                               const catalog::Interpreter& interpreter) {
  std::vector<const catalog::Build*> builds;
  for (const std::string& package : catalog.packages_named(name)) {
    std::ranges::copy_if(catalog.builds_of(package, interpreter.platform),
                         std::back_inserter(builds), [&](const catalog::Build* build) {
                           return build->facts && build->has_wheel_for(interpreter);
                         });
  }
  std::ranges::stable_sort(builds, [](const catalog::Build* a, const catalog::Build* b) {
    return std::is_gt(compare(a->release, b->release));
  });
  std::vector<std::string> versions;
  std::set<catalog::Series> seen;
  for (const catalog::Build* build : builds) {
    if (seen.insert(catalog::series_of(build->release)).second)
      versions.push_back(build->plain_version());
  }
  return versions;
}

void add_answers(Selector::Choice& choice, const Selector::System& system,
                 const catalog::Catalog& catalog, uint32_t python) {
  const pick::PickOptions options{.interpreter = {python, system.platform}, .alternatives = false};
  catalog::Evaluator evaluator({choice.target});
  const auto ask = [&](const std::string& requirement) {
    choice.answers.push_back(pick::pick(catalog, project::read_project({requirement}, {}, {}),
                                        {choice.target}, options, evaluator));
  };
  for (const Selector::Framework& framework : system.frameworks) {
    ask(framework.package);
    for (const std::string& version : framework.versions)
      ask(format("{}=={}", framework.package, version));
  }
}

}  // namespace

Selector make_selector(const CatalogRequest& request, const std::vector<std::string>& gpus,
                       const std::vector<std::string>& drivers) {
  const auto catalog = open_catalog(request);
  Selector selector{catalog->date(), given_python(request).value_or(catalog->python())};
  for (const std::string& name : gpus) selector.gpus.push_back(rules::parse_gpu(name));
  for (const rules::Architecture& each : rules::architectures()) {
    if (gpus.empty() && each.cc >= kFirstGpu && !each.tegra &&
        !rules::well_known_gpus(each.cc).empty())
      selector.gpus.push_back(Gpu::of(each.cc));
  }
  for (const std::string& name : drivers) selector.drivers.push_back(rules::parse_driver(name));
  for (const DriverBranch& branch : rules::driver_branches()) {
    if (drivers.empty() && branch.number >= kFirstBranch)
      selector.drivers.push_back(DriverInfo::of(branch));
  }
  using enum catalog::Platform;
  for (const catalog::Platform platform : {linux_x86_64, windows_x86_64, linux_aarch64}) {
    Selector::System& system = selector.systems.emplace_back(Selector::System{platform});
    for (CsvRows row(rules::embedded_data("page_frameworks.csv")); row.next();) {
      Selector::Framework framework{std::string(row["package"]), std::string(row["title"])};
      framework.versions =
          newest_of_each_series(*catalog, framework.package, {selector.python, platform});
      if (!framework.versions.empty()) system.frameworks.push_back(std::move(framework));
    }
    for (const Gpu& gpu : selector.gpus) {
      for (const DriverInfo& driver : selector.drivers)
        selector.choices.push_back({selector.systems.size() - 1, {gpu, driver}});
    }
  }
  const size_t count = selector.drivers.size();
  const size_t rows = selector.choices.size() / count;
  platform::parallel_for(rows, [&](size_t row) {
    if (request.on_status) request.on_status(format("working out part {} of {}", row + 1, rows));
    // A catalog serves one thread at a time.
    const auto own = open_catalog(request);
    for (Selector::Choice& choice : std::span(selector.choices).subspan(row * count, count)) {
      if (rules::gpu_support(choice.target) == rules::GpuSupport::supported)
        add_answers(choice, selector.systems[choice.system], *own, selector.python);
    }
  });
  return selector;
}

}  // namespace cuvet::app
