// From conda's exact builds to their facts: from the cache, or else from the packages themselves.
#pragma once

#include "installer/conda.hpp"
#include "installer/gather.hpp"
#include "project/conda_project.hpp"

namespace cuvet::installer {

// True for NVIDIA's own packages, and for those that only choose a CUDA version.
bool is_cuda_component(const conda::Record& record);
// True for any other package that was built with CUDA, going by its record.
bool is_cuda_build(const conda::Record& record);
// The package that tells the set's CUDA version: cuda-version, or else an older one of its kind.
const conda::Record* cuda_version_record(const CondaAnswer& set);

struct CondaFacts {
  Inventory inventory{};
  std::vector<const conda::Record*> read{};
  std::vector<std::string> unread{};       // These may hold GPU code, so no answer is sure.
  std::vector<std::string> passed_over{};  // NVIDIA's libraries, which go by their CUDA version
  std::vector<std::string> notes{};        // on why packages were not read
};

class CondaResolver {
 public:
  // `targets` give the driver that conda is told of: the oldest.
  CondaResolver(const catalog::Catalog& catalog, const conda::EnvironmentFile& file,
                const python::Interpreter& interpreter, const std::vector<Target>& targets,
                const Network& network);

  // The name of the program, for commands and messages.
  const std::string& name() const { return name_; }
  Version driver_cuda() const { return cuda_; }
  // Each list of specs is solved once.
  const CondaAnswer& solve(const std::vector<std::string>& specs);
  // The builds of a lock, with their dependencies wherever conda can tell those.
  CondaAnswer locked() const;
  std::vector<conda::Record> search(const std::string& name) const;
  CondaFacts gather(const CondaAnswer& set);

  // Whether the catalog knows this as a GPU package on PyPI, as it does pytorch and jaxlib.
  bool is_known_gpu_package(const conda::Record& record) const;
  // The versions of those packages in the set, by their names on PyPI.
  std::map<std::string, std::string> provided_by(const CondaAnswer& set) const;

 private:
  bool is_worth_reading(const conda::Record& record) const;
  void fetch(const std::vector<const conda::Record*>& records, CondaFacts& facts);

  const catalog::Catalog& catalog_;
  const conda::EnvironmentFile& file_;
  const Network& network_;
  Version cuda_;
  std::string name_;
  std::optional<Conda> conda_;
  std::map<std::vector<std::string>, CondaAnswer> answers_;
  std::map<std::string, Inventory> known_;  // by address
  uint64_t bytes_fetched_ = 0;
};

// The interpreter with the Python of the set, if it has one.
python::Interpreter interpreter_in(const CondaAnswer& set, python::Interpreter interpreter);

}  // namespace cuvet::installer
