#include "installer/gather.hpp"

#include <algorithm>
#include <future>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "catalog/candidates.hpp"
#include "catalog/documented.hpp"
#include "catalog/make.hpp"
#include "installer/fact_cache.hpp"
#include "project/project.hpp"
#include "rules/extensions.hpp"
#include "rules/packages.hpp"

namespace cuvet::installer {
namespace {

using python::Locked;

// An unread wheel under this size, with no other sign of GPU code, is taken to have none.
constexpr uint64_t kSmallWheelBytes = 20 * kMiB;

bool is_local(const Locked& locked) {
  return !locked.address.empty() &&
         (!contains(locked.address, "://") || locked.address.starts_with("file:"));
}

// Fetching waits on the network, so it takes more threads than there are cores.
void for_each_at_once(size_t count, const std::function<void(size_t)>& work) {
  constexpr size_t kThreads = 6;
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> threads;
  while (threads.size() < std::min(count, kThreads)) {
    threads.push_back(std::async(std::launch::async, [&] {
      for (size_t i = next++; i < count; i = next++) work(i);
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace

bool Gatherer::is_worth_reading(const Wheel& wheel) const {
  const Locked& locked = wheel.locked;
  const std::string& name = locked.wheel.name;
  if (locked.form != Locked::Form::wheel || wheel.is_read || !wheel.failure.empty()) return false;
  if (is_local(locked)) return true;
  // PyTorch's own wheels take gigabytes and come with no size, so the table has to do for them.
  if (wheel.build != nullptr) {
    return wheel.build->source == catalog::Source::documented && wheel.build->has_cuda &&
           (network_.download ||
            (!locked.address.empty() && !contains(locked.address, ".pytorch.org/")));
  }
  // Of NVIDIA's libraries, the catalogued ones stand for the others of their toolkit.
  if (catalog::is_vendors(name)) return catalog_.has(name);
  if (catalog::is_framework_helper(name) || is_front_of_a_family(catalog_, name)) return false;
  return !(rules::is_known_cpu_package(name) && !contains(locked.wheel.version, "+"));
}

// Finds the address of a release that a list gives only by its version.
void Gatherer::locate(Wheel& wheel, const python::Requirements& asked) const {
  python::Requirements one{.indexes = asked.indexes, .options = asked.options};
  std::erase_if(one.indexes, [&](const python::IndexOption& index) {
    return !index.package.empty() && index.package != wheel.locked.wheel.name;
  });
  if (!wheel.locked.index.empty()) one.indexes.push_back({"--extra-index-url", wheel.locked.index});
  python::add_requirement(one, wheel.locked.pin());
  const Resolution found = uv_->resolve({.asked = one, .with_dependencies = false});
  if (found.packages.size() == 1) {
    wheel.locked = found.packages[0];
  } else if (contains(found.log, "Wheels are required for")) {
    wheel.locked.form = Locked::Form::source;
  } else {
    wheel.failure = found.message;
  }
}

void Gatherer::read(Wheel& wheel, const python::Requirements& asked) const try {
  const Locked& locked = wheel.locked;
  const extract::Extractor extractor;
  if (is_local(locked)) {
    wheel.facts = read_wheel_file(project::path_of_address(locked.address), extractor);
    return;
  }
  // A wheel of unknown size is held to the limit by time, and sooner if the table can stand in.
  platform::Timeout timeout = std::chrono::minutes(20);
  if (locked.size == 0 && !network_.download)
    timeout = std::chrono::seconds(wheel.build == nullptr ? 60 : 5);
  const platform::TemporaryFolder folder;
  const std::string target = folder.path() + "/site-packages";
  const platform::ChildResult result = uv_->unpack(locked, asked, target, timeout);
  if (!result.ok()) {
    wheel.failure =
        result.timed_out ? "it took too long; --download waits for it" : complaint_in(result);
    return;
  }
  wheel.facts = read_unpacked_wheel(target, locked.wheel, extractor);
  cache_facts(locked, *wheel.facts);
} catch (const Error& error) {
  wheel.failure = error.what();
}

void Gatherer::read_all(const std::vector<Wheel*>& wheels, const python::Requirements& asked,
                        uint64_t largest) {
  const bool can_fetch = uv_ != nullptr && !network_.offline;
  std::vector<Wheel*> wanted;
  std::ranges::copy_if(wheels, std::back_inserter(wanted),
                       [&](const Wheel* wheel) { return is_worth_reading(*wheel); });
  const auto look_in_cache = [](Wheel& wheel) {
    if (!is_local(wheel.locked) && !wheel.facts) wheel.facts = cached_facts(wheel.locked);
  };
  for (Wheel* wheel : wanted) look_in_cache(*wheel);
  std::vector<Wheel*> unplaced;
  std::ranges::copy_if(wanted, std::back_inserter(unplaced), [&](const Wheel* wheel) {
    return can_fetch && !wheel->facts && wheel->locked.address.empty();
  });
  if (!unplaced.empty() && network_.on_status)
    network_.on_status(format("looking up {} with uv", counted(unplaced.size(), "release")));
  for_each_at_once(unplaced.size(), [&](size_t i) {
    locate(*unplaced[i], asked);
    look_in_cache(*unplaced[i]);
  });
  // Small wheels go first, and NVIDIA's libraries last.
  std::ranges::stable_sort(wanted, {}, [](const Wheel* wheel) {
    return std::pair(catalog::is_vendors(wheel->locked.wheel.name), wheel->locked.size);
  });
  std::vector<Wheel*> fetched;
  uint64_t bytes = 0;
  for (Wheel* wheel : wanted) {
    const Locked& locked = wheel->locked;
    if (wheel->facts || locked.address.empty() || (!is_local(locked) && !can_fetch)) continue;
    const uint64_t size = is_local(locked) ? 0 : locked.size;
    // A pin may be moved only for a cause, so its wheel is read even if the set fails without it.
    const auto pins_it = [&](const python::Requirement& each) {
      return each.name == locked.wheel.name && each.specifier.exact_version();
    };
    if (size > largest && (catalog::is_vendors(locked.wheel.name) ||
                           std::ranges::none_of(asked.requirements, pins_it)))
      continue;
    if (!network_.download &&
        size > kDownloadLimitBytes - std::min(bytes_fetched_ + bytes, kDownloadLimitBytes)) {
      wheel->failure = format("its {} would take this run past 2 GB in all; --download fetches it",
                              human_bytes(size));
      continue;
    }
    bytes += size;
    fetched.insert(fetched.begin(), wheel);
  }
  bytes_fetched_ += bytes;
  std::atomic<size_t> begun = 0;
  for_each_at_once(fetched.size(), [&](size_t i) {
    if (network_.on_status)
      network_.on_status(format("fetching wheel {} of {} ({} in all): {}", ++begun, fetched.size(),
                                human_bytes(bytes), fetched[i]->locked.wheel.name));
    read(*fetched[i], asked);
  });
  for (Wheel* wheel : wanted) {
    if (!wheel->facts) continue;
    try {
      const store::StoredWheel described = catalog::describe_wheel(*wheel->facts);
      const auto is_unreadable = [](const PlacedFile& file) {
        return file.facts->problem && file.place.location.names.size() == 1;
      };
      for (const std::string& text : described.requirements) {
        if (auto need = python::Requirement::parse(text)) wheel->needs.push_back(std::move(*need));
      }
      const auto is_catalogued = [](const catalog::Build* build) {
        return build->source != catalog::Source::downloaded;
      };
      const std::string& name = wheel->locked.wheel.name;
      wheel->matters =
          described.has_cuda || !described.framework.empty() || catalog_.has_cuda(name) ||
          std::ranges::any_of(catalog_.builds_of(name, interpreter_.platform), is_catalogued) ||
          std::ranges::any_of(wheel->facts->files, is_unreadable);
      wheel->is_read = true;
    } catch (const MalformedInput&) {
      wheel->facts.reset();
      wheel->failure = "it is no sound wheel";
    }
  }
}

// Gives the set the wheels that matter and those that lead to them, each with its extras.
void Gatherer::choose(const std::vector<Wheel*>& wheels, const python::Requirements& asked,
                      Gathered& gathered) {
  std::map<std::string, std::set<std::string>> extras;
  for (const python::Requirement& each : asked.requirements)
    extras[each.name].insert(each.extras.begin(), each.extras.end());
  for (const python::Direct& each : asked.direct)
    extras[each.name].insert(each.extras.begin(), each.extras.end());
  std::set<std::string> chosen;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (Wheel* wheel : wheels) {
      const std::string& name = wheel->locked.wheel.name;
      const std::vector<std::string> own(extras[name].begin(), extras[name].end());
      const bool from_catalog = !wheel->is_read && wheel->build != nullptr;
      bool leads_on = from_catalog || wheel->matters;
      for (const python::Requirement& need :
           from_catalog ? wheel->build->requirements() : wheel->needs) {
        if (!interpreter_.holds(need.marker, own)) continue;
        leads_on |= chosen.contains(need.name) || !catalog_.packages_named(need.name).empty();
        for (const std::string& extra : need.extras)
          has_grown |= extras[need.name].insert(extra).second;
      }
      has_grown |= leads_on && chosen.insert(name).second;
    }
  }
  for (Wheel* wheel : wheels) {
    const std::string& name = wheel->locked.wheel.name;
    if (!chosen.contains(name)) continue;
    if (wheel->facts)
      wheel->build = &catalog_.add(std::exchange(wheel->facts, {}).value(), interpreter_.platform);
    // JAX's plug-in gets its extra from jax, which is not read.
    const std::string family = catalog::family_of(name);
    gathered.set.choices.push_back({family, wheel->build,
                                    catalog::extras_for(*wheel->build, extras[name],
                                                        extras.contains(family) && family != name &&
                                                            !extras[family].empty())});
  }
}

const SourceRelease* Gatherer::source(const Locked& locked, const python::Requirements& asked) {
  auto [known, is_new] = sources_.try_emplace(locked.address);
  std::optional<SourceRelease>& release = known->second;
  if (is_new)
    release =
        read_source_release(locked, network_.offline && !is_local(locked) ? nullptr : uv_, asked);
  return release ? &*release : nullptr;
}

void Gatherer::find_gpu_extras(const Wheel& wheel, Gathered& gathered) const {
  for (const python::Requirement& need : wheel.needs) {
    const auto words = split_any(need.marker, " ()=\"'");
    const auto extra = std::ranges::find(words, "extra");
    if (words.end() - extra < 2 || catalog_.packages_named(need.name).empty()) continue;
    const std::string name = format("{}[{}]", wheel.locked.wheel.name, extra[1]);
    if (std::ranges::count(gathered.gpu_extras, name) == 0) gathered.gpu_extras.push_back(name);
  }
}

bool Gatherer::may_hold_gpu_code(const Locked& locked, const SourceRelease* source) const {
  const std::string& name = locked.wheel.name;
  if (catalog::is_vendors(name) || catalog::is_framework_helper(name) ||
      (is_front_of_a_family(catalog_, name) && locked.form == Locked::Form::wheel))
    return false;
  if (rules::looks_like_gpu_package(name) || catalog_.has_cuda(name) ||
      contains(locked.wheel.version, "+cu"))
    return true;
  if (locked.form != Locked::Form::wheel && rules::find_extension(name) != nullptr) return true;
  if (locked.form != Locked::Form::wheel)
    return source != nullptr && (source->has_cuda_sources || source->is_built_with_torch) &&
           rules::trait_of(name, rules::Trait::compiles_cuda) != "no";
  const auto is_gpu_package = [&](const std::string& need) {
    return catalog_.has_cuda(need) || catalog::is_vendors(need);
  };
  const bool is_native = !locked.wheel.tags.empty() && !locked.wheel.is_for_any_platform();
  return locked.size > kSmallWheelBytes ||
         (is_native && std::ranges::any_of(locked.needs, is_gpu_package));
}

Gathered Gatherer::gather(std::vector<Locked> packages, const python::Requirements& asked,
                          const WorthMore& worth_more) {
  std::vector<Wheel*> wheels;
  for (Locked& locked : packages) {
    const std::string key = locked.pin() + " " + locked.address;
    const auto [known, is_new] = known_.try_emplace(key, Wheel{std::move(locked)});
    Wheel& wheel = *wheels.emplace_back(&known->second);
    if (is_new && wheel.locked.form == Locked::Form::wheel && !is_local(wheel.locked))
      wheel.build =
          catalog_.find(wheel.locked.wheel, wheel.locked.sha256, interpreter_.platform,
                        catalog::tag_of_wheel_address(wheel.locked.address + wheel.locked.index));
  }
  Gathered gathered{.set = {.interpreter = interpreter_, .is_settled = true}};
  for (const python::Requirement& each : asked.requirements)
    gathered.set.requested.push_back({each.name});
  read_all(wheels, asked, worth_more ? kSmallWheelBytes : UINT64_MAX);
  choose(wheels, asked, gathered);
  if (worth_more &&
      std::ranges::any_of(wheels, [&](const Wheel* wheel) { return is_worth_reading(*wheel); }) &&
      worth_more(gathered.set)) {
    read_all(wheels, asked, UINT64_MAX);
    gathered.set.choices.clear();
    choose(wheels, asked, gathered);
  }
  for (const Wheel* wheel : wheels) {
    const Locked& locked = wheel->locked;
    const std::string& name = locked.wheel.name;
    gathered.versions[name] = locked.wheel.version;
    if (gathered.set.choices.empty() && asked.asks_for(name)) find_gpu_extras(*wheel, gathered);
    if (wheel->is_read || wheel->build != nullptr) continue;
    const bool is_source = locked.form == Locked::Form::source;
    const SourceRelease* release = is_source ? source(locked, asked) : nullptr;
    gathered.set.requested.push_back({name});
    if (locked.form == Locked::Form::none) {
      gathered.unread.push_back(format("{} (no wheel for Python {} on {})", locked.pin(),
                                       interpreter_.python_text(), name_of(interpreter_.platform)));
    } else if (!is_source &&
               (rules::is_known_cpu_package(name) || is_front_of_a_family(catalog_, name))) {
      continue;
    } else if (may_hold_gpu_code(locked, release) ||
               (!wheel->failure.empty() && !catalog::is_vendors(name))) {
      gathered.unread.push_back(locked.pin());
      if (is_source && (rules::find_extension(name) != nullptr ||
                        (release != nullptr && release->is_built_with_torch)))
        gathered.to_compile.push_back(
            python::Requirement::parse(locked.pin()).value_or(python::Requirement{name}));
      if (release != nullptr && release->is_built_with_torch && !release->has_cuda_sources)
        gathered.incomplete_sources[name] = release->repository;
      if (is_source)
        gathered.notes.push_back(
            format("{} has {}no wheel here, and cuvet builds nothing", name,
                   release != nullptr && release->has_cuda_sources ? "CUDA sources and " : ""));
    } else {
      (is_source ? gathered.from_source : gathered.passed_over).push_back(locked.pin());
      if (is_source && release == nullptr) gathered.opaque.push_back(locked.pin());
    }
    if (!wheel->failure.empty() && !catalog::is_vendors(name))
      gathered.notes.push_back(format("{} was not read: {}", locked.pin(), wheel->failure));
  }
  return gathered;
}

}  // namespace cuvet::installer
