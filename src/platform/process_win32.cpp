#include "platform/win32.hpp"

#include <shellapi.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "platform/paths.hpp"

namespace cuvet::platform {
namespace {

// As the C runtime splits it again: backslashes are doubled only before a quote.
std::string quoted_argument(std::string_view word) {
  std::string out = "\"";
  size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') out.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    out += c;
  }
  return out.append(backslashes, '\\') + '"';
}

// Its last handle is closed when this process ends, and that ends every process in it.
HANDLE job_of_children() {
  static HANDLE job = [] {
    HANDLE made = ::CreateJobObjectW(nullptr, nullptr);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    ::SetInformationJobObject(made, JobObjectExtendedLimitInformation, &limits, sizeof(limits));
    return made;
  }();
  return job;
}

// Reads until the child closes its end. False if the deadline came first.
bool collect_output(HANDLE pipe, Deadline deadline, std::string& output) {
  std::array<char, 4096> buffer{};
  for (DWORD count = 0; ::PeekNamedPipe(pipe, nullptr, 0, nullptr, &count, nullptr) != 0;) {
    if (deadline && Clock::now() > *deadline) return false;
    if (count == 0) {
      ::Sleep(1);
    } else if (::ReadFile(pipe, buffer.data(), buffer.size(), &count, nullptr) != 0 &&
               output.size() < 16 * kMiB) {
      output.append(buffer.data(), count);
    }
  }
  return true;
}

}  // namespace

Child win32::spawn(const SpawnPlan& plan) {
  std::wstring line;
  for (const std::string& word : plan.command)
    line += wide((line.empty() ? "" : " ") + quoted_argument(word));
  std::wstring variables;
  for (const auto& [name, value] : plan.environment != nullptr ? *plan.environment : Environment())
    variables += wide(format("{}={}", name, value)) + L'\0';
  variables += L'\0';

  // Only these are inherited, though other threads may be starting programs too.
  std::vector<HANDLE> handles = plan.inherited;
  if (plan.output != nullptr) handles.push_back(plan.output);
  for (HANDLE handle : handles)
    ::SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  SIZE_T size = 0;
  ::InitializeProcThreadAttributeList(nullptr, 2, 0, &size);
  std::vector<char> room(size);
  STARTUPINFOEXW start{};
  start.StartupInfo.cb = sizeof(start);
  start.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  start.StartupInfo.hStdOutput = start.StartupInfo.hStdError = plan.output;
  start.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data());
  ::InitializeProcThreadAttributeList(start.lpAttributeList, 2, 0, &size);
  const std::shared_ptr<_PROC_THREAD_ATTRIBUTE_LIST> list(start.lpAttributeList,
                                                          ::DeleteProcThreadAttributeList);
  ::UpdateProcThreadAttribute(list.get(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles.data(),
                              handles.size() * sizeof(HANDLE), nullptr, nullptr);
  // The child starts inside the job. Were it added afterwards, an interrupt could come in between
  // and leave it behind.
  HANDLE job = job_of_children();
  ::UpdateProcThreadAttribute(list.get(), 0, PROC_THREAD_ATTRIBUTE_JOB_LIST,
                              static_cast<void*>(&job), sizeof(job), nullptr, nullptr);

  PROCESS_INFORMATION made{};
  if (::CreateProcessW(wide(plan.command[0]).c_str(), line.data(), nullptr, nullptr, TRUE,
                       DETACHED_PROCESS | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                       plan.environment != nullptr ? variables.data() : nullptr,
                       plan.folder == "." ? nullptr : wide(plan.folder).c_str(), &start.StartupInfo,
                       &made) == 0)
    throw_io("run", plan.command[0], last_errno());
  ::CloseHandle(made.hThread);
  return Child(HandleToLong(made.hProcess));
}

ChildResult Child::wait(Deadline deadline) {
  if (id_ == 0) return result_;
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline.value_or(Clock::now()) - Clock::now());
  if (::WaitForSingleObject(LongToHandle(id_), deadline ? static_cast<DWORD>(std::clamp<int64_t>(
                                                              left.count(), 0, INT32_MAX))
                                                        : INFINITE) == WAIT_TIMEOUT)
    return {.timed_out = true};
  const Descriptor process(std::exchange(id_, 0));
  DWORD code = 1;
  ::GetExitCodeProcess(win32::handle_of(process), &code);
  return result_ = {.exit_code = static_cast<int>(code)};
}

void Child::kill() const {
  if (id_ != 0) ::TerminateProcess(LongToHandle(id_), 1);
}

ChildResult run_program(const std::vector<std::string>& command, Timeout timeout,
                        const std::string& folder, const Environment* environment) {
  std::array<HANDLE, 2> ends{};
  if (::CreatePipe(&ends[0], &ends[1], nullptr, 0) == 0)
    throw_io("make", "a pipe", win32::last_errno());
  const Descriptor reader = win32::own(ends[0]);
  Descriptor writer = win32::own(ends[1]);
  std::optional<Child> child;
  try {
    child.emplace(win32::spawn(
        {.command = command, .environment = environment, .folder = folder, .output = ends[1]}));
  } catch (const IoError&) {
    return {.exit_code = 127};
  }
  writer.close();
  const Deadline deadline = timeout ? Deadline(Clock::now() + *timeout) : std::nullopt;
  std::string output;
  ChildResult result = collect_output(ends[0], deadline, output) ? child->wait(deadline)
                                                                 : ChildResult{.timed_out = true};
  result.output = std::move(output);
  return result;
}

std::vector<std::string> program_arguments(int /*argc*/, char** /*argv*/) {
  int count = 0;
  const std::shared_ptr<wchar_t*> words(::CommandLineToArgvW(::GetCommandLineW(), &count),
                                        ::LocalFree);
  std::vector<std::string> arguments;
  for (int i = 0; i < count; ++i) arguments.push_back(win32::narrow(words.get()[i]));
  return arguments;
}

Environment current_environment() {
  Environment environment;
  const std::shared_ptr<wchar_t> block(::GetEnvironmentStringsW(), ::FreeEnvironmentStringsW);
  for (std::wstring_view entry = block.get(); !entry.empty();
       entry = entry.data() + entry.size() + 1) {
    std::wstring name(entry.substr(0, entry.find(L'=', 1)));
    ::CharUpperW(name.data());
    if (name.size() < entry.size())
      environment.emplace(win32::narrow(name), win32::narrow(entry.substr(name.size() + 1)));
  }
  return environment;
}

std::optional<std::string> environment_variable(const char* name) {
  const std::wstring wide_name = win32::wide(name);
  std::wstring value(::GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0), 0);
  if (value.empty()) return std::nullopt;
  value.resize(
      ::GetEnvironmentVariableW(wide_name.c_str(), value.data(), static_cast<DWORD>(value.size())));
  return win32::narrow(value);
}

bool may_run(const std::string& path) {
  return find_status(path).value_or(PathStatus()).kind == PathKind::file;
}

}  // namespace cuvet::platform
