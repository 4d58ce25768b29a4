// Judges a file for a GPU or for this machine, and prints the explanation if it will not run.
// Usage: judge_file PATH [GPU]
#include <cuvet/cuvet.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) throw cuvet::UsageError("usage: judge_file PATH [GPU]");
  const cuvet::CheckReport report =
      cuvet::check({argv[1]}, {.gpus = std::vector<std::string>(argv + 2, argv + argc)});
  std::cout << name_of(report.verdict) << ", " << cuvet::inspect({argv[1]}).files[0].modules.size()
            << " module(s)\n";
  if (!runs(report.verdict)) std::cout << report.text;
} catch (const cuvet::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
