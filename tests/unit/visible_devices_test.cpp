#include "machine/visible_devices.hpp"

#include "support.hpp"

namespace cuvet {
namespace {

// As measured on a machine with one GPU.
TEST(VisibleDevices, SelectWhatTheDriverDoes) {
  const std::vector<std::string> one{"GPU-a1b2c3d4-0000"};
  for (const char* value : {"0", "0,1", "0,-1", "00", "0x", " 0", "0 ", "GPU-a1"}) {
    EXPECT_EQ(machine::select_devices(value, one).devices, std::vector<size_t>{0}) << value;
  }
  for (const char* value :
       {"", "1", "-1", "1,0", "all", "none", "\"0\"", "GPU-", "a1b2c3d4-0000"}) {
    EXPECT_EQ(machine::select_devices(value, one).error, 100) << value;
    EXPECT_FALSE(machine::select_devices(value, one).trouble.empty()) << value;
  }
  EXPECT_EQ(machine::select_devices("0,0", one).error, 101);
  EXPECT_EQ(machine::select_devices("1,0,7,2", {"GPU-a", "GPU-b", "GPU-c"}).devices,
            (std::vector<size_t>{1, 0}));
}

}  // namespace
}  // namespace cuvet
