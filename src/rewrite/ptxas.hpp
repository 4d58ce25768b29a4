#pragma once

#include <mutex>

#include "machine/toolkits.hpp"
#include "model/result.hpp"

namespace cuvet::rewrite {

// The ptxas programs at hand: the one that was named; or else those on PATH, in CUDA_HOME, and in
// the pip and conda environments that PATH and the usual variables lead to.
class PtxasFinder {
 public:
  explicit PtxasFinder(std::optional<std::string> named) : named_(std::move(named)) {}

  // Of those that serve, one of the oldest major version, whose cubins the most drivers load.
  const machine::ToolkitProgram* find(const fatbin::Image& ptx, const Target& target);
  // Says what is there, and how to install one that serves.
  Finding explain_lack(const fatbin::Image& ptx, const Target& target);

 private:
  const std::vector<machine::ToolkitProgram>& all();

  std::optional<std::string> named_;
  std::once_flag searched_;
  std::vector<machine::ToolkitProgram> programs_;
};

// Compiles one PTX image with its entry's own options, and returns the entry for its cubin. Throws
// CannotRewrite with the compiler's message.
std::string compile_entry(const machine::ToolkitProgram& ptxas, Bytes file,
                          const fatbin::Image& ptx, Arch arch);

}  // namespace cuvet::rewrite
