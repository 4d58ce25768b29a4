#pragma once

#include <gtest/gtest.h>

#include <string>

#include "platform/file.hpp"
#include "rules/target.hpp"

namespace cuvet {

inline std::string test_data(const std::string& name) {
  return platform::read_small_file(CUVET_TEST_DATA "/" + name).value();
}

inline Target target_of(std::string_view gpu, std::string_view driver) {
  return {rules::parse_gpu(gpu), rules::parse_driver(driver)};
}

inline Arch arch_of(std::string_view text) { return Arch::parse(text).value(); }

}  // namespace cuvet
