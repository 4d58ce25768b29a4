#include "catalog/catalog.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "catalog/documented.hpp"
#include "catalog/make.hpp"
#include "catalog/sample.hpp"
#include "rules/packages.hpp"

namespace cuvet::catalog {
namespace {

std::vector<python::Requirement> other_names_of(std::string_view package) {
  std::vector<python::Requirement> names;
  for (const std::string_view text :
       split_any(rules::trait_of(package, rules::Trait::asked_as).value_or(""), " "))
    names.push_back(python::Requirement::parse(text).value());
  return names;
}

// Damage shows only when the part that it is in is read.
auto read_from_catalog(std::string_view what, const auto& read) try {
  return read();
} catch (const Error& error) {
  throw MalformedInput(format("the catalog's facts of {} cannot be read: {}", what, error.what()));
}

void take_requirements(Build& build, const store::StoredWheel& wheel) {
  build.framework = wheel.framework;
  build.requirements = Lazy<std::vector<python::Requirement>>([&wheel] {
    std::vector<python::Requirement> parsed;
    for (const std::string& text : wheel.requirements) {
      if (auto requirement = python::Requirement::parse(text))
        parsed.push_back(std::move(*requirement));
    }
    // Some extensions link to a framework that they do not name.
    if (!wheel.framework.empty() &&
        std::ranges::none_of(parsed, [&](const python::Requirement& each) {
          return each.name == wheel.framework && !contains(each.marker, "extra");
        }))
      parsed.push_back({wheel.framework});
    return parsed;
  });
}

// The tags of a release's wheels for one platform, without those that an installer passes over.
// Those for any platform count if it has no others.
std::vector<std::string> tags_for(const store::ListedRelease& release, Platform platform) {
  std::vector<std::string> tags;
  std::ranges::copy_if(release.tags, std::back_inserter(tags), [&](const std::string& each) {
    return python::is_for_platform(each, platform) && !python::is_outranked(each, release.tags);
  });
  const auto is_for_any = [](const std::string& each) { return each.ends_with("-any"); };
  if (!std::ranges::all_of(tags, is_for_any)) std::erase_if(tags, is_for_any);
  return tags;
}

// An unread release of an extension is taken to need the same series of its framework as the rest
// of its own series, or else no later one than the next release that was read. `builds` has the
// newest first.
void guess_frameworks_of_unread(std::vector<Build>& builds) {
  const Build* newer = nullptr;
  for (Build& build : builds) {
    if (build.source == Source::read) newer = &build;
    if (build.requirements || newer == nullptr || newer->framework.empty()) continue;
    const bool same_series = series_of(newer->release) == series_of(build.release);
    build.requirements = Lazy<std::vector<python::Requirement>>(
        [same_series, framework = newer->framework, known = newer->requirements] {
          std::vector<python::Requirement> guessed;
          for (const python::Requirement& need : known()) {
            const auto& least = need.specifier.lower_bound();
            if (need.name != framework || !least) continue;
            const int64_t major = least->number(0);
            const int64_t minor = least->number(1);
            const std::string versions = !same_series ? format("<{}.{}", major, minor + 1)
                                         : need.specifier.exact_version()
                                             ? format("=={}.{}.*", major, minor)
                                             : format(">={}.{}", major, minor);
            guessed = {{framework, {}, python::Specifier(versions)}};
          }
          return guessed;
        });
  }
}

bool is_preferred(const Build& a, const Build& b) {
  if (const auto order = compare(a.release, b.release); std::is_neq(order))
    return std::is_gt(order);
  // The first of a CUDA major asks the least of the driver.
  const auto rank = [](const Build& build) {
    return std::pair(!build.index, std::string_view(build.release.local).substr(0, 4));
  };
  return rank(a) != rank(b) ? rank(a) > rank(b) : a.release.local < b.release.local;
}

}  // namespace

Catalog::Catalog(const std::vector<std::string>& paths, std::string_view built_in) {
  if (!built_in.empty()) files_.push_back(store::read_catalog(Bytes(built_in)));
  for (const std::string& path : paths) {
    const Bytes bytes = mapped_.emplace_back(path).bytes();
    try {
      files_.push_back(store::read_catalog(bytes));
    } catch (const Error& error) {
      throw MalformedInput(format("the catalog {} cannot be read: {}", path, error.what()));
    }
    if (const uint32_t rules = files_.back().header.rules; rules != kRulesRevision)
      notes_.push_back(
          format("the catalog {} was cut down for revision {} of the rules, and this cuvet has "
                 "revision {}; make it again",
                 path, rules, kRulesRevision));
  }
  for (const store::CatalogFile& file : files_) {
    for (const auto& [name, package] : file.packages) {
      add_name(name);
      packages_[name].push_back({&file, package});
    }
  }
}

void Catalog::add_name(const std::string& package) {
  if (!packages_.try_emplace(package).second) return;
  std::vector<python::Requirement> names = other_names_of(package);
  names.push_back({package});
  for (const python::Requirement& each : names) {
    std::vector<std::string>& packages = by_name_[each.name];
    packages.insert(std::ranges::upper_bound(packages, package, std::greater()), package);
  }
}

std::vector<std::string> Catalog::packages() const {
  std::vector<std::string> names;
  names.reserve(packages_.size());
  for (const auto& [name, entries] : packages_) names.push_back(name);
  return names;
}

bool Catalog::has_cuda(std::string_view package) const {
  const auto entries = packages_.find(package);
  if (entries == packages_.end()) return false;
  return std::ranges::any_of(
             entries->second,
             [&](const Entry& entry) {
               const auto* stored = read_from_catalog(package, [&] { return &entry.package(); });
               return std::ranges::any_of(stored->wheels, &store::StoredWheel::has_cuda);
             }) ||
         std::ranges::any_of(builds_, [&](const Build& build) {
           return build.source == Source::downloaded && build.name == package && build.has_cuda;
         });
}

const std::vector<std::string>& Catalog::packages_named(std::string_view name) const {
  static const std::vector<std::string> none;
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? none : found->second;
}

std::vector<Build> Catalog::stored_builds(const std::string& package, Platform platform) const {
  std::map<std::string_view, Build> by_version;
  const auto entries = packages_.find(package);
  if (entries == packages_.end()) return {};
  for (const Entry& entry : entries->second) {
    const auto* stored = read_from_catalog(package, [&] { return &entry.package(); });
    for (const store::ListedRelease& listed : stored->listed) {
      auto release = python::Release::parse(listed.version);
      std::vector<std::string> tags = tags_for(listed, platform);
      if (!release || tags.empty()) continue;
      Build& build =
          by_version
              .try_emplace(listed.version, Build{package, listed.version, std::move(*release),
                                                 Source::unread, entry.file->header.index})
              .first->second;
      std::ranges::move(tags, std::back_inserter(build.tags));
      build.requires_python = listed.requires_python;
    }
    for (const store::StoredWheel& wheel : stored->wheels) {
      const auto listed = by_version.find(wheel.version);
      if (listed == by_version.end()) continue;
      Build& build = listed->second;
      const bool stands_for_it = python::is_for_platform(wheel.tags, platform) &&
                                 wheel.tags.ends_with("-any") == build.tags[0].ends_with("-any") &&
                                 !python::is_outranked(wheel.tags, build.tags);
      // A wheel for another platform still tells what the release requires.
      if (stands_for_it || !build.requirements) take_requirements(build, wheel);
      if (!stands_for_it) continue;
      build.source = Source::read;
      build.index = entry.file->header.index;
      build.read_tags = wheel.tags;
      build.sha256 = wheel.sha256;
      build.has_cuda = wheel.has_cuda;
      build.facts = Lazy<Inventory>([label = build.label(), &wheel] {
        return read_from_catalog(label, [&] { return store::read_wheel_facts(wheel.frame); });
      });
    }
  }
  std::vector<Build> builds;
  builds.reserve(by_version.size());
  for (auto& [version, build] : by_version) builds.push_back(std::move(build));
  return builds;
}

const std::vector<const Build*>& Catalog::builds_of(const std::string& package,
                                                    Platform platform) const {
  if (const auto known = lists_.find({package, platform}); known != lists_.end())
    return known->second;
  std::vector<Build> builds = with_documented(stored_builds(package, platform), platform);
  std::ranges::sort(builds, is_preferred);
  guess_frameworks_of_unread(builds);
  std::vector<const Build*>& list = lists_[{package, platform}];
  for (Build& build : builds) list.push_back(&builds_.emplace_back(std::move(build)));
  return list;
}

const Build* Catalog::find(const python::WheelName& wheel, std::string_view sha256,
                           Platform platform, std::string_view index_tag) const {
  if (!has(wheel.name)) return nullptr;
  // Some wheels on those indexes have no tag in their version.
  const bool lacks_tag =
      !index_tag.empty() && is_on_torch_indexes(wheel.name) && !contains(wheel.version, "+");
  const std::string version = lacks_tag ? format("{}+{}", wheel.version, index_tag) : wheel.version;
  for (const Build* build : builds_of(wheel.name, platform)) {
    if (build->version != version || !build->facts) continue;
    const bool is_listed = wheel.tags.empty() || std::ranges::count(build->tags, wheel.tags) > 0;
    const bool differs = wheel.tags == build->read_tags && !sha256.empty() &&
                         !build->sha256.empty() && sha256 != build->sha256;
    return (is_listed && !differs) || (build->source == Source::documented && build->index)
               ? build
               : nullptr;
  }
  return nullptr;
}

const Build& Catalog::add(Inventory wheel, Platform platform) {
  const store::StoredWheel& stored = added_.emplace_back(describe_wheel(wheel));
  const std::string name = name_of_wheel(wheel).name;
  add_name(name);
  builds_of(name, platform);
  Build& build = builds_.emplace_back(Build{
      name, stored.version, python::Release::parse(stored.version).value(), Source::downloaded});
  build.tags = {build.read_tags = stored.tags};
  build.has_cuda = stored.has_cuda;
  take_requirements(build, stored);
  build.facts = Lazy<Inventory>([facts = std::move(wheel)] { return facts; });
  std::vector<const Build*>& list = lists_[{name, platform}];
  if (const auto same = std::ranges::find(list, build.version, &Build::version);
      same != list.end()) {
    build.index = (*same)->index;
    build.same_as_on_pypi = (*same)->same_as_on_pypi;
    list.erase(same);
  }
  list.insert(
      std::ranges::find_if(list, [&](const Build* other) { return is_preferred(build, *other); }),
      &build);
  return build;
}

std::string family_of(std::string_view package) {
  const std::string_view names = rules::trait_of(package, rules::Trait::asked_as).value_or(package);
  return std::string(names.substr(0, names.find_first_of("[ ")));
}

bool asks_for(const python::Requirement& requirement, std::string_view package) {
  if (requirement.name == package) return true;
  const auto names = other_names_of(package);
  const auto name = std::ranges::find(names, requirement.name, &python::Requirement::name);
  if (name == names.end()) return false;
  if (name->extras.empty()) return true;
  // Of "cuda12", the digits tell the builds apart.
  const std::string& own = name->extras[0];
  const size_t digits = std::min(own.find_first_of("0123456789"), own.size());
  return std::ranges::none_of(requirement.extras, [&](const std::string& extra) {
    return extra.size() > digits && extra.starts_with(own.substr(0, digits)) &&
           is_digit(extra[digits]) && !extra.starts_with(own);
  });
}

bool is_framework_helper(std::string_view package) {
  return rules::trait_of(package, rules::Trait::framework_helper).has_value();
}

bool is_vendors(const std::string& package) { return rules::is_vendor_package({package}); }

}  // namespace cuvet::catalog
