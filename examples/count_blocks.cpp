// Counts 100,000 blocks with a kernel for compute_20, whose grids end at 65,535 on any GPU.
#include <cuvet/runtime.hpp>
#include <iostream>

constexpr const char* kCountBlocks = R"(
.version 4.2
.target sm_20
.address_size 64
.visible .entry count(.param .u64 totals) {
  .reg .u32 %index;
  .reg .u64 %totals, %wide;
  ld.param.u64 %totals, [totals];
  mov.u32 %index, %ctaid.x;
  cvt.u64.u32 %wide, %index;
  red.add.u64 [%totals], 1;
  red.add.u64 [%totals+8], %wide;
  exit;
})";

int main() try {
  using namespace cuvet::runtime;
  const Device device;
  const Kernel count = Module::from_memory(device, kCountBlocks).kernel("count");
  const Buffer<uint64_t> totals(device, 2);
  try {
    count.launch({.grid = {100'000}, .block = {1}}, totals);
  } catch (const LaunchError& refusal) {
    std::cout << refusal.what() << "\n";
  }
  count.launch({.grid = {100'000}, .block = {1}, .oversized = true}, totals);
  const auto result = totals.download();
  std::cout << result[0] << " blocks ran; their indices add up to " << result[1] << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
