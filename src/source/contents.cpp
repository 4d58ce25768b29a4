#include "source/contents.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "extract/binary.hpp"
#include "formats/archive/ar.hpp"
#include "formats/archive/stream.hpp"
#include "formats/archive/zip.hpp"
#include "formats/fatbin/ptx_lexer.hpp"
#include "platform/parallel.hpp"
#include "source/container_image.hpp"

namespace cuvet::source {
namespace {

constexpr uint64_t kMaxTextBytes = 16 * kMiB;

bool is_archive(Bytes start) {
  return archive::is_zip(start) || archive::is_ar(start) || archive::is_tar(start) ||
         archive::is_compressed(start);
}

// Small texts that say how an image is put together, where libraries are, and who owns them.
bool is_wanted_text(std::string_view name, Bytes start) {
  const bool manifest =
      name.starts_with("blobs/") || (!contains(name, "/") && name.ends_with(".json"));
  return (manifest && (start.starts_with("{") || start.starts_with("["))) ||
         name.starts_with("etc/ld.so.conf") || name.ends_with(".dist-info/RECORD") ||
         name.ends_with(".dist-info/METADATA");
}

// A member that is known by name and size, and whose bytes can be had on any thread.
struct Pending {
  std::string name;
  uint64_t size = 0;
  std::function<std::string()> start;
  std::function<Bytes(std::optional<archive::Spool>&)> whole;
  std::shared_ptr<Contents> contents = std::make_shared<Contents>();

  static Pending in_place(std::string name, Bytes bytes) {
    return {std::move(name), bytes.size(),
            [bytes] { return std::string(bytes.text().substr(0, kStartBytes)); },
            [bytes](auto&) { return bytes.rebased(); }};
  }
};

class Unpacker {
 public:
  Unpacker(const ScanOptions& options, uint64_t file_bytes)
      : options_(options),
        most_bytes_(std::min(kMaxExpandedBytes, kExpandedAllowance + kExpandedRatio * file_bytes)) {
  }

  // A limit on unpacking is thrown, and stops the whole file. Damage stops only what it is in.
  void read(const std::string& path, Bytes bytes, int depth, Contents& out) {
    if (options_.on_progress) options_.on_progress(path);
    if (!extract::is_binary(bytes) && is_archive(bytes)) {
      if (depth >= kMaxNesting)
        throw LimitReached(format("its archives nest deeper than the limit of {}", kMaxNesting));
      out.is_archive = true;
      out.is_zip = archive::is_zip(bytes);
      keep_damage(path, out, [&] { unpack(path, bytes, depth, out); });
    } else if (extract::is_binary(bytes)) {
      FileInventory& file = out.file.emplace(extract::read_binary(path, bytes));
      if (options_.on_binary && !file.problem)
        file.guarded([&] { options_.on_binary(file, bytes); });
    } else if (extract::is_damaged_binary(path, bytes)) {
      out.file = extract::describe_other_file(path, bytes);
    }
    bytes.drop_pages();
  }

 private:
  static void keep_damage(const std::string& path, Contents& out,
                          const std::function<void()>& work) {
    try {
      work();
    } catch (const MalformedInput& damage) {
      out.file = problem_contents(path, {reason::kDamaged, damage.what()})->file;
    }
  }

  void spend(uint64_t entries, uint64_t bytes) {
    if ((entries_ += entries) > kMaxEntries) {
      throw LimitReached(format("it has over the limit of {} entries", with_commas(kMaxEntries)));
    }
    if (bytes > most_bytes_ || (bytes_ += bytes) > most_bytes_) {
      throw LimitReached(format("it expands past the limit of {} for a file of its size",
                                human_bytes(most_bytes_)));
    }
  }

  void unpack(const std::string& path, Bytes bytes, int depth, Contents& out) {
    std::vector<Pending> pending;
    keep_damage(path, out, [&] {
      if (archive::is_zip(bytes)) return list_zip(path, bytes, out, pending);
      if (archive::is_ar(bytes)) return list_ar(path, bytes, depth, out, pending);
      read_stream(path, bytes, depth, out, pending);
    });
    std::ranges::stable_sort(pending, std::greater(), &Pending::size);
    platform::parallel_for(
        pending.size(), [&](size_t i) { read_member(path, pending[i], depth); }, bytes.size());
    if (!out.file) assemble_images(out);
  }

  void read_member(const std::string& archive, const Pending& member, int depth) {
    const std::string path = archive + "!" + member.name;
    keep_damage(path, *member.contents, [&] {
      const std::string start = member.start();
      member.contents->is_blank = start.find_first_not_of('\0') == std::string::npos;
      const bool text = is_wanted_text(member.name, Bytes(start)) && member.size <= kMaxTextBytes;
      if (!text && !is_worth_reading(member.name, Bytes(start))) return;
      if (member.size > kMaxMemberBytes) {
        throw LimitReached(format("{} expands past the limit of {} for one member", member.name,
                                  human_bytes(kMaxMemberBytes)));
      }
      std::optional<archive::Spool> spool;
      const Bytes bytes = member.whole(spool);
      if (!text) return read(path, bytes, depth + 1, *member.contents);
      if ((text_bytes_ += bytes.size()) > 16 * kMaxTextBytes)
        throw LimitReached("its manifests are over the limit of 256 MiB");
      member.contents->text = bytes.text().substr(0, kMaxTextBytes);
    });
  }

  void list_zip(const std::string& path, Bytes bytes, Contents& out,
                std::vector<Pending>& pending) {
    for (archive::ZipEntry& entry : archive::read_zip(bytes)) {
      spend(1, entry.size);
      const std::string name = normal_path(entry.name);
      if (entry.name.ends_with('/')) continue;
      Member& member = out.members[name] = {};
      if (!entry.is_readable()) {
        member.contents =
            problem_contents(format("{}!{}", path, name),
                             {reason::kUnsupportedFormat,
                              "it is encrypted, or packed by a method other than deflate"});
      } else if (entry.is_link()) {
        member.link = entry.start(kStartBytes);
      } else {
        pending.push_back({name, entry.size, [entry] { return entry.start(kStartBytes); },
                           [entry](auto& spool) { return entry.expand(spool); }});
        member.contents = pending.back().contents;
      }
    }
  }

  void list_ar(const std::string& path, Bytes bytes, int depth, Contents& out,
               std::vector<Pending>& pending) {
    std::map<std::string, int> copies;  // a static library may hold several members of one name
    for (const archive::ArMember& entry : archive::read_ar(bytes)) {
      spend(1, 0);
      if (entry.kind != archive::ArMember::Kind::file &&
          entry.kind != archive::ArMember::Kind::thin)
        continue;
      const int copy = ++copies[entry.name];
      const std::string name = copy == 1 ? entry.name : format("{}#{}", entry.name, copy);
      std::shared_ptr<Contents>& contents = out.members[name].contents;
      if (entry.kind == archive::ArMember::Kind::file) {
        contents = pending.emplace_back(Pending::in_place(name, entry.bytes)).contents;
      } else {
        contents = read_thin_member(path, entry.name, depth);
      }
    }
    out.is_static_library = copies.count("debian-binary") == 0;
  }

  // A thin archive names files beside it. One that came out of another archive may not reach ours.
  std::shared_ptr<Contents> read_thin_member(const std::string& archive, const std::string& name,
                                             int depth) {
    const std::string path = archive + "!" + name;
    try {
      if (depth > 0) throw IoError("it is a member of a thin archive, and lies outside it");
      const platform::MappedFile mapped(std::filesystem::path(archive).parent_path() / name);
      auto contents = std::make_shared<Contents>();
      read(path, mapped.bytes(), depth + 1, *contents);
      return contents;
    } catch (const IoError& error) {
      return problem_contents(path, {reason::kUnreadable, error.what()});
    }
  }

  void read_stream(const std::string& path, Bytes bytes, int depth, Contents& out,
                   std::vector<Pending>& pending) {
    using Kind = archive::StreamEntry::Kind;
    archive::StreamReader reader(bytes);
    while (const auto entry = reader.next()) {
      spend(1, entry->in_place ? 0 : entry->size.value_or(0));
      const std::string name = normal_path(
          entry->size ? entry->name : std::filesystem::path(base_name(path)).stem().string());
      Member member{.is_folder = entry->kind == Kind::folder};
      if (entry->kind == Kind::symlink) member.link = entry->link.substr(0, kStartBytes);
      if (const auto same = out.members.find(normal_path(entry->link));
          entry->kind == Kind::hardlink) {
        // Its file may be in an earlier layer, where a symbolic link would find it.
        member = same != out.members.end() ? same->second
                                           : Member{.link = "/" + normal_path(entry->link)};
      }
      if (entry->in_place) {
        member.contents = pending.emplace_back(Pending::in_place(name, *entry->in_place)).contents;
      } else if (entry->kind == Kind::file) {
        member.contents = read_streamed_member(path, name, reader, entry->size, depth);
      }
      out.members[name] = std::move(member);
      if (!entry->size) break;  // a lone compressed file, which may have been left unread
    }
  }

  std::shared_ptr<Contents> read_streamed_member(const std::string& path, const std::string& name,
                                                 archive::StreamReader& reader,
                                                 std::optional<uint64_t> size, int depth) {
    std::string start;
    reader.read(kStartBytes, [&](std::string_view piece) { start += piece; });
    const auto whole = [&](std::optional<archive::Spool>& spool) {
      spool.emplace(size).append(start);
      reader.read(UINT64_MAX, [&](std::string_view piece) {
        if (!size) spend(0, piece.size());
        spool->append(piece);
      });
      return spool->finish();
    };
    const Pending member{name, size.value_or(0), [&] { return start; }, whole};
    read_member(path, member, depth);
    const Contents& found = *member.contents;
    return found.file || found.is_archive || found.is_blank || !found.text.empty() ? member.contents
                                                                                   : nullptr;
  }

  const ScanOptions& options_;
  uint64_t most_bytes_;
  std::atomic<uint64_t> entries_{0};
  std::atomic<uint64_t> bytes_{0};
  std::atomic<uint64_t> text_bytes_{0};
};

}  // namespace

bool is_worth_reading(std::string_view name, Bytes start) {
  // PTX may open with more comments than fit in the start.
  const bool only_comments = start.size() == kStartBytes && start.starts_with("/") &&
                             fatbin::PtxLexer(start.text()).next().empty();
  return extract::is_binary(start) || is_archive(start) || only_comments ||
         extract::is_damaged_binary(name, start);
}

std::shared_ptr<Contents> problem_contents(std::string path, Problem problem) {
  auto contents = std::make_shared<Contents>();
  contents->file =
      FileInventory{.path = std::move(path), .format = "other", .problem = std::move(problem)};
  return contents;
}

std::shared_ptr<Contents> read_contents(const std::string& path, Bytes bytes,
                                        const ScanOptions& options) {
  auto contents = std::make_shared<Contents>();
  try {
    Unpacker(options, bytes.size()).read(path, bytes, 0, *contents);
  } catch (const LimitReached& limit) {
    return problem_contents(path, {reason::kLimitReached, limit.what()});
  } catch (const std::bad_alloc&) {
    return problem_contents(path, {reason::kLimitReached, "there is not enough memory to read it"});
  }
  return contents;
}

}  // namespace cuvet::source
