#include "installer/conda_packages.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "installer/fact_cache.hpp"
#include "machine/build_tools.hpp"
#include "platform/fs_path.hpp"
#include "rules/conda_packages.hpp"
#include "rules/packages.hpp"
#include "rules/tables.hpp"

namespace cuvet::installer {
namespace {

using conda::Record;

bool sets_cuda_version(const std::string& name) {
  return rules::conda_role(name) == rules::CondaRole::sets_cuda_version;
}

// NVRTC decides which PTX a program makes, and cuBLAS and cuDNN drop GPUs within a CUDA major.
bool is_deciding_library(const Record& record) {
  return std::ranges::any_of(rules::cuda_libraries(), [&](const rules::CudaLibrary& library) {
    const bool is_it = record.name == library.conda_package ||
                       record.name == format("lib{}", library.conda_package);
    // The large libraries in the old format take minutes to unpack.
    const bool is_quick = record.address.ends_with(".conda");
    return is_it &&
           ((library.use == rules::LibraryUse::basic && is_quick) || library.name == "nvrtc");
  });
}

Inventory read_package_file(const std::string& path) {
  Inventory inventory = read_wheel_file(path, extract::Extractor());
  // No command can be given a file that is gone again.
  for (PlacedFile& file : inventory.files) {
    FileFacts facts = *file.facts;
    facts.from_catalog = true;
    file.facts = freeze(std::move(facts));
  }
  return inventory;
}

}  // namespace

bool is_cuda_component(const Record& record) {
  return rules::conda_role(record.name) >= rules::CondaRole::sets_cuda_version;
}

bool is_cuda_build(const Record& record) {
  return !is_cuda_component(record) &&
         (contains(record.build, "cuda") || contains(record.build, "gpu") ||
          contains(record.build, "_cu1") || record.depends_on("__cuda") ||
          record.depends_on("cuda-cudart") ||
          (record.depends && std::ranges::any_of(*record.depends, sets_cuda_version)) ||
          (!contains(record.build, "cpu") &&
           std::ranges::any_of(record.constrains, sets_cuda_version)));
}

const Record* cuda_version_record(const CondaAnswer& set) {
  const auto other = std::ranges::find_if(set.records, sets_cuda_version, &Record::name);
  const Record* usual = set.find("cuda-version");
  return usual != nullptr || other == set.records.end() ? usual : &*other;
}

python::Interpreter interpreter_in(const CondaAnswer& set, python::Interpreter interpreter) {
  const Record* python = set.find("python");
  const auto version = python == nullptr ? std::nullopt : Version::parse(python->version);
  if (version && version->major == 3 && version->minor < 32)
    interpreter.python = static_cast<uint32_t>(version->minor);
  return interpreter;
}

CondaResolver::CondaResolver(const catalog::Catalog& catalog, const conda::EnvironmentFile& file,
                             const python::Interpreter& interpreter,
                             const std::vector<Target>& targets, const Network& network)
    : catalog_(catalog), file_(file), network_(network), cuda_(targets.at(0).driver.cuda()) {
  for (const Target& target : targets) cuda_ = std::min(cuda_, target.driver.cuda());
  const auto found = machine::find_conda();
  name_ = found ? found->name : "conda";
  if (found)
    conda_.emplace(found->path,
                   CondaSettings{interpreter, cuda_, channel_options(file), network.offline});
}

const CondaAnswer& CondaResolver::solve(const std::vector<std::string>& specs) {
  const auto [answer, is_new] = answers_.try_emplace(specs);
  if (is_new && network_.on_status)
    network_.on_status(format("solving with {}, round {}", name_, answers_.size()));
  if (is_new)
    answer->second = conda_ ? conda_->solve(specs)
                            : CondaAnswer{.message = "no conda, mamba or micromamba is on PATH"};
  return answer->second;
}

CondaAnswer CondaResolver::locked() const {
  CondaAnswer set{Resolution::Status::resolved, "", file_.records};
  if (!conda_ || file_.kind != conda::EnvironmentFile::Kind::explicit_list) return set;
  std::vector<std::string> specs;
  std::ranges::transform(set.records, std::back_inserter(specs), &Record::exact_spec);
  const CondaAnswer described = conda_->solve(specs, true);
  for (Record& record : set.records) {
    if (const Record* same = described.find(record.name)) {
      record.depends = same->depends;
      record.constrains = same->constrains;
      record.size = same->size;
    }
  }
  return set;
}

std::vector<Record> CondaResolver::search(const std::string& name) const {
  if (network_.on_status) network_.on_status(format("looking for CUDA builds of {}", name));
  return conda_ ? conda_->search(name) : std::vector<Record>();
}

bool CondaResolver::is_known_gpu_package(const Record& record) const {
  return !is_cuda_component(record) &&
         !catalog_.packages_named(std::string(rules::package_called(record.name))).empty();
}

std::map<std::string, std::string> CondaResolver::provided_by(const CondaAnswer& set) const {
  std::map<std::string, std::string> versions;
  for (const Record& record : set.records) {
    if (is_known_gpu_package(record))
      versions.emplace(rules::package_called(record.name), record.version);
  }
  return versions;
}

bool CondaResolver::is_worth_reading(const Record& record) const {
  if (record.subdir() == "noarch") return false;
  if (is_cuda_component(record)) return is_deciding_library(record);
  // Without its dependencies, nothing tells what a package was built with. The files of a
  // framework's CPU build show that it is one.
  return !record.depends || is_cuda_build(record) ||
         rules::trait_of(rules::package_called(record.name), rules::Trait::provides);
}

void CondaResolver::fetch(const std::vector<const Record*>& records, CondaFacts& facts) try {
  uint64_t bytes = 0;
  for (const Record* record : records) bytes += record->size;
  bytes_fetched_ += bytes;
  if (network_.on_status)
    network_.on_status(format("fetching {} ({}) with {}", counted(records.size(), "package"),
                              human_bytes(bytes), name_));
  const platform::TemporaryFolder folder;
  if (const std::string failure = conda_.value().download(records, folder.path()); !failure.empty())
    return facts.notes.push_back(format("{} could not fetch packages: {}", name_, failure));
  // Where a package's file lies under that folder differs between the programs.
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(platform::fs_path(folder.path()))) {
    const auto file = Record::at(entry.path().generic_string());
    if (!file || !entry.is_regular_file()) continue;
    for (const Record* record : records) {
      if (record->name != file->name || record->build != file->build) continue;
      known_[record->address] = read_package_file(file->address);
      cache_facts(*record, known_[record->address]);
    }
  }
} catch (const std::runtime_error& error) {
  facts.notes.push_back(format("packages could not be read: {}", error.what()));
}

CondaFacts CondaResolver::gather(const CondaAnswer& set) {
  CondaFacts facts;
  std::vector<const Record*> wanted;
  for (const Record& record : set.records) {
    if (is_worth_reading(record))
      wanted.push_back(&record);
    else if (!record.name.starts_with("cuda-") && rules::is_vendor_package({record.name, "", true}))
      facts.passed_over.push_back(record.name);
  }
  // Small packages go first, and NVIDIA's large libraries last.
  std::ranges::stable_sort(wanted, {}, [](const Record* record) {
    return std::pair(is_cuda_component(*record) && record->name != "cuda-nvrtc", record->size);
  });
  std::vector<const Record*> missing;
  uint64_t bytes = bytes_fetched_;
  for (const Record* record : wanted) {
    if (known_.contains(record->address)) continue;
    std::string obstacle;
    if (record->address.starts_with("file:")) {
      known_[record->address] = read_package_file(project::path_of_address(record->address));
    } else if (auto cached = cached_facts(*record)) {
      known_[record->address] = std::move(*cached);
    } else if (network_.offline || !conda_) {
      obstacle = network_.offline ? "cuvet is offline" : "no conda, mamba or micromamba is on PATH";
    } else if (!network_.download &&
               record->size > kDownloadLimitBytes - std::min(bytes, kDownloadLimitBytes)) {
      obstacle = "they would take this run past 2 GB in all; --download fetches them";
    } else {
      bytes += record->size;
      missing.push_back(record);
    }
    if (!obstacle.empty()) add_distinct(facts.notes, "packages were not read, since " + obstacle);
  }
  if (!missing.empty()) fetch(missing, facts);
  for (const Record* record : wanted) {
    if (const auto known = known_.find(record->address); known != known_.end()) {
      facts.inventory.append(known->second);
      facts.read.push_back(record);
    } else {
      const bool decides = !is_cuda_component(*record) || record->name == "cuda-nvrtc";
      (decides ? facts.unread : facts.passed_over).push_back(record->label());
    }
  }
  return facts;
}

}  // namespace cuvet::installer
