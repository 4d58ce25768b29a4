// Every answer of the page that `cuvet catalog --html` writes. They are those of `pick --offline`.
#pragma once

#include "app/requirements.hpp"
#include "pick/pick.hpp"

namespace cuvet::app {

struct Selector {
  struct Framework {
    std::string package;
    std::string title;
    std::vector<std::string> versions{};  // the newest release of each series, newest first
  };
  struct System {
    catalog::Platform platform;
    std::vector<Framework> frameworks{};
  };
  // The answers for one machine: for each framework of its system, that for the bare name, and
  // then that for each version. There are none where the driver does not support the GPU.
  struct Choice {
    size_t system = 0;
    Target target;
    std::vector<pick::Pick> answers{};
  };

  std::string date;
  uint32_t python = 0;
  std::vector<Gpu> gpus{};
  std::vector<DriverInfo> drivers{};
  std::vector<System> systems{};
  std::vector<Choice> choices{};  // by system, then GPU, then driver
};

// Without `gpus` it is for every well-known GPU, and without `drivers` for every recent branch.
// Throws UsageError.
Selector make_selector(const CatalogRequest& request, const std::vector<std::string>& gpus,
                       const std::vector<std::string>& drivers);

}  // namespace cuvet::app
