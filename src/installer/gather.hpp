// From exact releases to a set with facts: from the catalog, else the cache, else the wheel itself.
#pragma once

#include <functional>

#include "catalog/evaluate.hpp"
#include "installer/source_release.hpp"

namespace cuvet::installer {

// Without --download, no more than this is fetched in one run.
constexpr uint64_t kDownloadLimitBytes = 2'000'000'000;

struct Network {
  bool offline = false;
  bool download = false;                                // There is no limit on what is fetched.
  std::function<void(const std::string&)> on_status{};  // It is called on any thread.
};

struct Gathered {
  catalog::WheelSet set;                   // the packages that have or lead to GPU code
  std::vector<std::string> unread{};       // These may hold GPU code, so no answer is sure.
  std::vector<std::string> from_source{};  // Only a build would tell what these hold.
  std::vector<std::string> opaque{};       // those of them that do not even say what they require
  std::vector<python::Requirement> to_compile{};  // the unread ones that are known extensions
  // Those of them whose release lacks its CUDA sources, each with its repository if that is known.
  std::map<std::string, std::string> incomplete_sources{};
  std::vector<std::string> gpu_extras{};          // "app[cuda]": what would bring a GPU package
  std::vector<std::string> passed_over{};         // These are taken to have no say in the verdict.
  std::map<std::string, std::string> versions{};  // of all the packages, with or without a say
  std::vector<std::string> notes{};               // on why wheels were not read
};

// It is asked once the small wheels are read. The large ones are fetched only if it returns true.
using WorthMore = std::function<bool(const catalog::WheelSet&)>;

class Gatherer {
 public:
  // Without `uv`, only local wheels are read.
  Gatherer(catalog::Catalog& catalog, const python::Interpreter& interpreter, const Uv* uv,
           const Network& network)
      : catalog_(catalog), interpreter_(interpreter), uv_(uv), network_(network) {}

  // `asked` gives the indexes, and the extras that were asked for.
  Gathered gather(std::vector<python::Locked> packages, const python::Requirements& asked,
                  const WorthMore& worth_more = {});
  // Returns null if it cannot be read.
  const SourceRelease* source(const python::Locked& locked, const python::Requirements& asked);

 private:
  struct Wheel {
    python::Locked locked;
    const catalog::Build* build = nullptr;
    std::optional<Inventory> facts{};  // once it is read, until it has a build
    std::vector<python::Requirement> needs{};
    bool is_read = false;
    bool matters = false;  // It has GPU code, or is made for a framework.
    std::string failure{};
  };

  bool is_worth_reading(const Wheel& wheel) const;
  void locate(Wheel& wheel, const python::Requirements& asked) const;
  void read(Wheel& wheel, const python::Requirements& asked) const;
  void read_all(const std::vector<Wheel*>& wheels, const python::Requirements& asked,
                uint64_t largest);
  void choose(const std::vector<Wheel*>& wheels, const python::Requirements& asked,
              Gathered& gathered);
  void find_gpu_extras(const Wheel& wheel, Gathered& gathered) const;
  bool may_hold_gpu_code(const python::Locked& locked, const SourceRelease* source) const;

  catalog::Catalog& catalog_;
  python::Interpreter interpreter_;
  const Uv* uv_;
  const Network& network_;
  std::map<std::string, Wheel> known_;  // by pin and address, over all rounds
  std::map<std::string, std::optional<SourceRelease>> sources_;  // by address
  uint64_t bytes_fetched_ = 0;
};

}  // namespace cuvet::installer
