#include "app/limits.hpp"

#include <algorithm>
#include <mutex>

#include "app/check.hpp"
#include "app/inputs.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/modules.hpp"
#include "resolve/resolve.hpp"
#include "rules/target.hpp"

namespace cuvet::app {
namespace {

// Of every module that can load, including those that host code loads on demand.
std::vector<fatbin::Image> chosen_images(const FileFacts& file, const Target& target) {
  std::vector<fatbin::Image> images;
  const judge::ModulesOutcome outcome = judge::judge_modules(file, target, false);
  for (size_t i = 0; i < file.sets.size(); ++i) {
    const Load& load = outcome.loads[i];
    const bool decides = std::ranges::count(outcome.deciding, i, &judge::DecidingSet::index) > 0;
    if (!load.loads() || !load.image ||
        (!decides && file.first_of(file.sets[i]).role != fatbin::Role::on_demand))
      continue;
    for (const size_t member : file.sets[i].members)
      images.push_back(file.modules[member].images[*load.image]);
  }
  return images;
}

std::vector<std::string> left_to_jit(const KernelLimits& each, const LaunchQuestion& question,
                                     const rules::Architecture& gpu) {
  std::vector<std::string> open;
  if (each.image->kind != fatbin::ImageKind::ptx) return open;
  // The JIT keeps to launch bounds, and a small block fits whatever it does.
  const bool bounded = each.kernel->max_threads || each.kernel->required_threads;
  const uint64_t threads = question.block
                               ? uint64_t{question.block->x} * question.block->y * question.block->z
                               : UINT64_MAX;
  const uint32_t safe = rules::threads_for_registers(255, gpu);
  if (!bounded && threads > safe && question.block) {
    open.push_back(format("registers: this block fits if it uses at most {} a thread",
                          rules::registers_for_threads(threads, gpu)));
  } else if (!bounded && !question.has_launch()) {
    open.push_back(format("registers, which may hold a block to as few as {} threads", safe));
  }
  const uint64_t sure = gpu.optin_shared_bytes - gpu.static_shared_bytes;
  if (question.has_launch() ? question.shared_bytes > sure : true)
    open.emplace_back("static shared memory, which leaves less for dynamic");
  return open;
}

void keep_named(std::vector<KernelLimits>& kernels, const std::string& name) {
  const auto exact = [&](const KernelLimits& each) {
    return is_function_named(each.kernel->name, name);
  };
  const bool any_exact = std::ranges::any_of(kernels, exact);
  std::erase_if(kernels, [&](const KernelLimits& each) {
    return any_exact
               ? !exact(each)
               : !contains(each.kernel->name, name) && !contains(demangle(each.kernel->name), name);
  });
}

}  // namespace

const char* name_of(LaunchVerdict verdict) {
  return std::array{"fits", "depends-on-jit", "over"}[static_cast<size_t>(verdict)];
}

LaunchVerdict KernelLimits::launch() const {
  return !violations.empty()   ? LaunchVerdict::over
         : left_to_jit.empty() ? LaunchVerdict::fits
                               : LaunchVerdict::depends_on_jit;
}

LaunchVerdict LimitsResult::launch() const {
  LaunchVerdict worst = LaunchVerdict::fits;
  for (const KernelLimits& each : kernels) worst = std::max(worst, each.launch());
  return worst;
}

LimitsResult run_limits(const std::string& path, const TargetRequest& targets,
                        const LaunchQuestion& question,
                        std::function<void(const std::string&)> on_progress) {
  const Target target = choose_targets(targets).targets[0];
  const rules::Architecture* gpu = rules::find_architecture(target.cc());
  if (gpu == nullptr)
    throw Error(format("the limits of {} are not in cuvet's tables", target.cc().sm()));
  if (holds_saved_facts(path))
    throw UsageError(format("{} holds facts, but limits needs the files themselves", path));
  const auto images = std::make_shared<std::map<const FileFacts*, std::vector<fatbin::Image>>>();
  std::mutex mutex;
  const auto read_chosen = [&](const Location& /*location*/, const FileFacts& file, Bytes bytes) {
    std::vector<fatbin::Image> chosen = chosen_images(file, target);
    std::vector<fatbin::Image*> unread;
    for (fatbin::Image& image : chosen) unread.push_back(&image);
    extract::read_images(bytes, std::move(unread));
    const std::lock_guard lock(mutex);
    (*images)[&file] = std::move(chosen);
  };
  const auto program = resolve::read_program(
      {path}, {}, {.on_progress = std::move(on_progress), .on_binary = read_chosen});
  LimitsResult result{
      .check = check_program(program, {{target}}), .question = question, .images = images};
  result.check.paths = {path};
  for (const Part& file : program->parts) {
    if (file.facts->problem) continue;
    for (const fatbin::Image& image : (*images)[file.facts.get()]) {
      const Capability virtual_arch = image.virtual_arch.value_or(image.code_arch().cc);
      for (const fatbin::Kernel& kernel : image.kernels) {
        result.kernels.push_back({&file, &image, &kernel, virtual_arch,
                                  rules::launch_limits(kernel, virtual_arch, *gpu)});
      }
    }
  }
  if (!question.kernel.empty()) keep_named(result.kernels, question.kernel);
  if (!question.kernel.empty() && result.kernels.empty() && runs(result.check.verdict())) {
    throw UsageError(
        format("{} has no kernel named '{}' for {}", path, question.kernel, target.cc().sm()));
  }
  for (KernelLimits& each : result.kernels) {
    const LaunchLimits& limits = each.limits;
    each.violations =
        rules::launch_violations(limits, question.grid.value_or(limits.cluster.value_or(Dim3())),
                                 question.block.value_or(limits.required_block.value_or(Dim3())),
                                 question.shared_bytes.value_or(0));
    each.left_to_jit = left_to_jit(each, question, *gpu);
  }
  return result;
}

}  // namespace cuvet::app
