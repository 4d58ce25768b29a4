#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <filesystem>
#include <future>

#include "base/error.hpp"
#include "base/text.hpp"
#include "machine/probe.hpp"
#include "platform/paths.hpp"
#include "platform/worker.hpp"
#include "support.hpp"

namespace cuvet {
namespace {

TEST(RunProgram, GivesBothStreamsAndTheEnding) {
  const auto result =
      platform::run_program({"/bin/sh", "-c", "pwd; cat; echo b >&2; exit 3"}, {}, "/");
  EXPECT_EQ(result.output, "/\nb\n");
  EXPECT_EQ(result.ending(), "exited with 3");
  EXPECT_EQ(platform::run_program({"/bin/sh", "-c", "kill -9 $$"}, {}).signal, SIGKILL);
  EXPECT_EQ(platform::run_program({"/no/such/program"}, {}).exit_code, 127);
  EXPECT_EQ(platform::run_program({"/bin/true"}, {}, "/no/such/folder").exit_code, 127);
}

TEST(RunProgram, KillsOneThatTakesTooLong) {
  const auto result = platform::run_program({"/bin/sh", "-c", "echo $$; exec sleep 100"},
                                            std::chrono::milliseconds(500));
  EXPECT_TRUE(result.timed_out);
  EXPECT_FALSE(platform::find_status(format("/proc/{}/status", trim(result.output))));
}

TEST(Worker, OneThatCannotStartIsAnError) {
  EXPECT_THROW(platform::start_worker({.name = "text", .program = "not a program"}), IoError);
  const std::string stranger = platform::read_small_file("/bin/true").value();
  EXPECT_THROW(platform::start_worker({.name = "true", .program = stranger}), IoError);
}

// The fake driver is linked into this program, and is on no path that the worker would search.
bool finds_the_fake_gpu() {
  const machine::DriverProbe probe = machine::probe_driver();
  return probe.gpus.size() == 1 && probe.gpus[0].name == "NVIDIA H100" &&
         probe.release() == "580.82.07";
}

TEST(Worker, ManyThreadsMayAskTheDriverThatTheApplicationHasLoaded) {
  std::array<std::future<bool>, 8> answers;
  for (auto& answer : answers) answer = std::async(std::launch::async, finds_the_fake_gpu);
  for (auto& answer : answers) EXPECT_TRUE(answer.get());
}

TEST(Worker, ACrashIsSeenInAnApplicationThatIgnoresItsChildren) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_TRUE(finds_the_fake_gpu());
  setenv("FAKE_INIT", "crash", 1);
  EXPECT_EQ(machine::probe_driver().trouble, machine::ProbeTrouble::hung_or_crashed);
  unsetenv("FAKE_INIT");
  std::signal(SIGCHLD, before);
}

// For the calling thread only, as a sandbox would.
bool refuse_files_in_memory() {
  std::array<sock_filter, 4> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_memfd_create, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{.len = steps.size(), .filter = steps.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

TEST(Worker, RunsFromTheTemporaryFolderWhereMemoryWillNotDo) {
  const platform::TemporaryFolder folder;
  const auto before = platform::environment_variable("TMPDIR");
  std::async(std::launch::async, [&] {
    ASSERT_TRUE(refuse_files_in_memory());
    setenv("TMPDIR", folder.path().c_str(), 1);
    EXPECT_TRUE(finds_the_fake_gpu());
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
    setenv("TMPDIR", "/no/such/folder", 1);
    EXPECT_THROW(machine::probe_driver(), IoError);
  }).get();
  setenv("TMPDIR", before.value_or("/tmp").c_str(), 1);
}

}  // namespace
}  // namespace cuvet
