#pragma once

#include <gtest/gtest.h>

#include <string>

#include "base/file.hpp"
#include "compat/target.hpp"

namespace cuvet {

inline std::string test_data(const std::string& name) {
  return read_small_file(CUVET_TEST_DATA "/" + name).value();
}

inline Target target_of(std::string_view gpu, std::string_view driver) {
  return {parse_gpu(gpu), parse_driver(driver)};
}

inline Arch arch_of(std::string_view text) { return Arch::parse(text).value(); }

}  // namespace cuvet
