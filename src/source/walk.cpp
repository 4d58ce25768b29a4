#include "source/walk.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.hpp"
#include "platform/file.hpp"
#include "platform/parallel.hpp"
#include "source/contents.hpp"

namespace cuvet::source {
namespace {

using Identity = std::pair<dev_t, ino_t>;

struct Candidate {
  DiskFile file;
  bool through_link = false;
  bool wanted = false;
  Identity identity{};
};

class Walker {
 public:
  std::vector<Candidate> candidates;

  void add_argument(const std::string& path, size_t argument) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) throw_io("open", path);
    argument_ = argument;
    if (!S_ISDIR(status.st_mode)) {
      platform::open_regular(path);
      candidates.push_back({{path, argument, true}});
      return;
    }
    if (::access(path.c_str(), R_OK | X_OK) != 0) throw_io("open", path);
    // Links are followed last, so that a file is shown under its own name where it has one here.
    folders_.push_back(path);
    for (through_link_ = false; !folders_.empty(); through_link_ = true) {
      while (!folders_.empty()) {
        const std::string folder = std::move(folders_.back());
        folders_.pop_back();
        list(folder);
      }
      std::ranges::sort(linked_folders_, std::greater());
      folders_ = std::exchange(linked_folders_, {});
    }
  }

 private:
  void list(const std::string& folder) {
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
    struct stat status {};
    if (!stream || ::fstat(dirfd(stream.get()), &status) != 0) {
      candidates.push_back(
          {{.path = folder,
            .argument = argument_,
            .problem = Problem{reason::kUnreadable, std::generic_category().message(errno)}}});
      return;
    }
    if (!seen_.emplace(status.st_dev, status.st_ino).second) return;
    std::vector<std::pair<std::string, unsigned char>> entries;
    while (const dirent* entry = ::readdir(stream.get()))
      entries.emplace_back(entry->d_name, entry->d_type);
    if (std::ranges::any_of(entries,
                            [](const auto& entry) { return entry.first == "oci-layout"; })) {
      candidates.push_back({{.path = folder, .argument = argument_, .is_image_folder = true}});
      return;
    }
    for (const auto& [name, type] : entries) {
      if (name != "." && name != "..")
        add_entry(folder.ends_with('/') ? folder + name : format("{}/{}", folder, name), type);
    }
  }

  void add_entry(std::string path, unsigned char type) {
    const bool link = type == DT_LNK;
    if (link || type == DT_UNKNOWN) {
      struct stat status {};
      if (::stat(path.c_str(), &status) != 0) return;  // a dangling link, or a loop
      type = static_cast<unsigned char>(IFTODT(status.st_mode));
    }
    if (type == DT_DIR)
      (link ? linked_folders_ : folders_).push_back(std::move(path));
    else if (type == DT_REG)
      candidates.push_back({{std::move(path), argument_}, link || through_link_});
  }

  std::vector<std::string> folders_;
  std::vector<std::string> linked_folders_;
  std::set<Identity> seen_;
  size_t argument_ = 0;
  bool through_link_ = false;
};

void sniff(Candidate& candidate) {
  DiskFile& file = candidate.file;
  candidate.wanted = true;
  if (file.problem || file.is_image_folder) return;
  const platform::Descriptor opened(::open(file.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  std::array<char, kStartBytes> start;  // NOLINT: filled by the read
  ssize_t count = opened && ::fstat(opened.get(), &status) == 0 ? 0 : -1;
  // Files under /proc claim to be empty, and reading one can take its content away.
  if (count == 0 && status.st_size > 0) count = ::read(opened.get(), start.data(), start.size());
  if (count < 0) {
    file.problem = {reason::kUnreadable, std::generic_category().message(errno)};
    return;
  }
  file.size = static_cast<uint64_t>(status.st_size);
  candidate.identity = {status.st_dev, status.st_ino};
  candidate.wanted =
      file.named || is_worth_reading(file.path, Bytes({start.data(), static_cast<size_t>(count)}));
}

}  // namespace

DiskFiles find_files(const std::vector<std::string>& paths) {
  Walker walker;
  for (size_t i = 0; i < paths.size(); ++i) walker.add_argument(paths[i], i);
  std::vector<Candidate>& all = walker.candidates;
  platform::parallel_for(
      all.size(), [&](size_t i) { sniff(all[i]); }, all.size() * kStartBytes);

  DiskFiles found;
  for (const Candidate& candidate : all) {
    if (candidate.file.path.ends_with(".dist-info/RECORD"))
      found.records.push_back(candidate.file.path);
  }
  std::ranges::sort(found.records);
  std::erase_if(all, [](const Candidate& candidate) { return !candidate.wanted; });
  std::ranges::sort(all, {}, [](const Candidate& c) {
    return std::tie(c.file.argument, c.through_link, c.file.path);
  });
  std::set<Identity> seen;
  for (Candidate& candidate : all) {
    if (candidate.identity == Identity{} || seen.insert(candidate.identity).second)
      found.files.push_back(std::move(candidate.file));
  }
  return found;
}

}  // namespace cuvet::source
