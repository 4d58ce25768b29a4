// The cost of launching through cuvet::runtime, beside the bare driver call. Needs a GPU.
//   nvcc -fatbin -arch=sm_90 tests/gpu/kernels.cu -o kernels.fatbin && bench_launch kernels.fatbin
#include <algorithm>
#include <chrono>
#include <cuvet/runtime.hpp>
#include <iostream>

#include "driver/api.hpp"

namespace {

using namespace cuvet::runtime;

// The median ratio of their times, over rounds in which they take turns to go first.
template <typename Ours, typename Bare>
void compare(const char* what, double most, const Device& device, int repeats, Ours ours,
             Bare bare) {
  const auto time = [&](auto work) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) work();
    device.synchronize();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
               .count() /
           repeats;
  };
  std::vector<std::pair<double, double>> rounds;
  for (int round = 0; round < 201; ++round) {
    const double before = round % 2 == 0 ? time(bare) : 0;
    const double own = time(ours);
    const double other = round % 2 == 0 ? before : time(bare);
    rounds.emplace_back(own / other, other);
  }
  std::ranges::sort(rounds);
  const auto [ratio, microseconds] = rounds[rounds.size() / 2];
  std::cout << what << ": " << ratio << " times " << microseconds << " us (at most " << most
            << (ratio <= most ? ": met)\n" : ": MISSED)\n");
}

}  // namespace

int main(int argc, char** argv) try {
  const Device device;
  device.make_current();
  const cuvet::driver::DriverApi api = cuvet::driver::open_driver();
  const Module module = Module::from_files(device, {argv + 1, argv + argc});
  const auto bare_launch = [&](void* function, unsigned rows, unsigned threads, void** arguments) {
    if (api.launch(function, 1, rows, 1, threads, 1, 1, 0, nullptr, arguments, nullptr) != 0)
      throw cuvet::Error("a launch failed");
  };

  const Kernel nothing = module.kernel("nothing");
  int zero = 0;
  std::array<void*, 1> one{&zero};
  compare(
      "an ordinary launch", 1.05, device, 500, [&] { nothing.launch({}, zero); },
      [&, function = nothing.handle()] { bare_launch(function, 1, 1, one.data()); });

  constexpr unsigned kRows = 500'000;
  constexpr unsigned kThreads = 256;
  const Buffer<float> data(device, size_t{4} * kRows * kThreads);
  const Kernel scale = module.kernel("scale");
  const Kernel scale_from = module.kernel("scale_from");
  compare(
      "an oversized launch over 2 GB", 1.10, device, 2,
      [&] {
        scale.launch({.grid = {1, kRows}, .block = {kThreads}, .oversized = true}, data);
      },
      [&] {
        float* address = data.data();
        for (unsigned first = 0; first < kRows; first += 65'535) {
          std::array<void*, 2> two{&address, &first};
          bare_launch(scale_from.handle(), std::min(kRows - first, 65'535U), kThreads, two.data());
        }
      });
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
