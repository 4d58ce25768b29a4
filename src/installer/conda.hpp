// The calls to conda, mamba or micromamba. They only solve, search and download, so no package's
// code runs.
#pragma once

#include "formats/conda/environment_file.hpp"
#include "installer/uv.hpp"

namespace cuvet::installer {

struct CondaAnswer {
  Resolution::Status status = Resolution::Status::failed;
  std::string message{};  // conda's own words, on one line and with no secrets
  std::vector<conda::Record> records{};

  bool ok() const { return status == Resolution::Status::resolved; }
  const conda::Record* find(std::string_view name) const;
};

struct CondaSettings {
  python::Interpreter interpreter;
  Version cuda;  // of the driver, which conda knows as __cuda
  std::vector<std::string> channel_options{};
  bool offline = false;
};

// The options that have conda use these channels.
std::vector<std::string> channel_options(const conda::EnvironmentFile& file);

class Conda {
 public:
  Conda(std::string program, CondaSettings settings)
      : program_(std::move(program)), settings_(std::move(settings)) {}

  // What a new environment would get. With `for_any_driver`, no package is held back for __cuda.
  CondaAnswer solve(const std::vector<std::string>& specs, bool for_any_driver = false) const;
  // Every build of one package.
  std::vector<conda::Record> search(const std::string& name) const;
  // Leaves the packages' files somewhere under the folder. Returns why it failed, or nothing.
  std::string download(const std::vector<const conda::Record*>& records,
                       const std::string& folder) const;

 private:
  platform::ChildResult run(std::vector<std::string> words, const std::string& package_folder,
                            Version cuda) const;
  std::string index_folder() const;

  std::string program_;
  CondaSettings settings_;
  platform::TemporaryFolder work_;
};

// Takes the JSON that any of the three programs prints for `create --dry-run` or `search`.
CondaAnswer read_conda_answer(std::string_view output);

}  // namespace cuvet::installer
