#include <atomic>
#include <random>

#include "base/search.hpp"
#include "base/text.hpp"
#include "cuvet/error.hpp"
#include "platform/parallel.hpp"
#include "platform/process.hpp"
#include "support.hpp"

namespace cuvet {
namespace {

TEST(Bytes, RefusesRangesThatOverflow) {
  const Bytes bytes("12345678");
  EXPECT_EQ(bytes.slice(2, 3, "x").origin(), 2U);
  EXPECT_THROW(bytes.slice(2, UINT64_MAX, "x"), MalformedInput);
  EXPECT_THROW(bytes.table(0, UINT64_MAX / 2 + 1, 2, "x"), MalformedInput);
  EXPECT_THROW(bytes.u64(1), MalformedInput);
  EXPECT_THROW(bytes.string_at(0, "x"), MalformedInput);
}

TEST(Search, AgreesWithAPlainSearch) {
  std::mt19937 random(1);
  const std::array<std::string_view, 2> needles{"ab\xe1q", "qaaqb"};
  for (int round = 0; round < 500; ++round) {
    std::string text(random() % 600, ' ');
    for (char& c : text) c = "abq\xe1"[random() % 4];
    const size_t from = random() % 40;
    EXPECT_EQ(find_any(text, from, needles),
              std::min({text.find(needles[0], from), text.find(needles[1], from), text.size()}));
  }
}

TEST(Parallel, NestedLoopsRunEveryItemOnce) {
  std::atomic<size_t> sum{0};
  platform::parallel_for(
      20, [&](size_t i) { platform::parallel_for(50, [&](size_t j) { sum += 50 * i + j; }); });
  EXPECT_EQ(sum, 999U * 1000 / 2);
}

TEST(Parallel, RethrowsTheFirstFailure) {
  try {
    platform::parallel_for(100, [](size_t i) {
      if (i >= 7) throw Error(std::to_string(i));
    });
    FAIL();
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "7");
  }
}

TEST(Text, ControlCharactersNeverReachTheTerminal) {
  EXPECT_EQ(printable("a\033[2J\n\xc2\x9b\xff caf\xc3\xa9"),
            "a\\x1b[2J\\x0a\\xc2\\x9b\\xff caf\xc3\xa9");
}

TEST(Text, ShellWordsSurviveAShell) {
  for (const std::string word :
       {"plain", "a b", "it's $(id) `id` \\ !x", "line\nbreak'\\x41", ""}) {
    EXPECT_EQ(
        platform::run_program({"/bin/bash", "-c", "printf %s " + shell_word(word)}, {}).output,
        word);
  }
}

TEST(Text, DemanglesKernels) {
  EXPECT_EQ(demangle("_Z5saxpyifPKfPf"), "saxpy(int, float, float const*, float*)");
  EXPECT_EQ(demangle("f"), "f");
  EXPECT_EQ(demangle("__nv_static_28__86a8fe4c_7_pack_cu_f1f5c16e__Z1kv"), "k()");
  EXPECT_EQ(demangle("_ZN7cutlass6KernelI" + std::string(2000, 'i') + "EEvv"),
            "cutlass::Kernel<...>");
}

TEST(Text, ASymbolThatExpandsToTerabytesStaysMangled) {
  // Each parameter is a pair of the one before it.
  std::string symbol = "_Z1f1pIiiE";
  for (const char c : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    symbol += std::string("S_IS") + c + "_S" + c + "_E";
  EXPECT_EQ(demangle(symbol.substr(0, 20)), "f(p<int, int>, p<p<int, int>, p<int, int> >)");
  EXPECT_EQ(demangle(symbol), symbol);
}

TEST(Text, OnlyWholeAndShortestUtf8IsPrinted) {
  EXPECT_EQ(printable("\xf0\x9f\x9a\x80\xc3\xa9"), "\xf0\x9f\x9a\x80\xc3\xa9");
  EXPECT_EQ(printable("\xc0\xaf \xed\xa0\x80 \xe2\x80\xae\xe2\x80\xac \xe2\x82"),
            R"(\xc0\xaf \xed\xa0\x80 \xe2\x80\xae\xe2\x80\xac \xe2\x82)");
}

}  // namespace
}  // namespace cuvet
