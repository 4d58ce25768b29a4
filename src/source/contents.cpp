#include "source/contents.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/archive/ar.hpp"
#include "formats/archive/stream.hpp"
#include "formats/archive/zip.hpp"
#include "platform/parallel.hpp"
#include "source/container_image.hpp"

namespace cuvet::source {
namespace {

constexpr uint64_t kMaxTextBytes = 16 * kMiB;

bool may_be_manifest(std::string_view name, Bytes start) {
  return (name.starts_with("blobs/") || (!contains(name, "/") && name.ends_with(".json"))) &&
         (start.starts_with("{") || start.starts_with("["));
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
  Unpacker(const Reader& reader, uint64_t file_bytes)
      : reader_(reader),
        most_bytes_(std::min(kMaxExpandedBytes, kExpandedAllowance + kExpandedRatio * file_bytes)) {
  }

  // A limit on unpacking is thrown, and stops the whole file. Damage stops only what it is in.
  void read(const Location& path, Bytes bytes, int depth, Contents& out, bool named = false) {
    reader_.begin(path);
    if (!reader_.is_code(bytes) && is_archive(bytes)) {
      if (depth >= kMaxNesting)
        throw LimitReached(format("its archives nest deeper than the limit of {}", kMaxNesting));
      out.archive = archive::is_zip(bytes) ? Tree::Kind::zip : Tree::Kind::archive;
      keep_damage(path, out, [&] { unpack(path, bytes, depth, out); });
    } else {
      out.file = reader_.read_file(path, bytes, named);
    }
    bytes.drop_pages();
  }

 private:
  static void keep_damage(const Location& path, Contents& out, const std::function<void()>& work) {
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

  void unpack(const Location& path, Bytes bytes, int depth, Contents& out) {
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

  void read_member(const Location& archive, const Pending& member, int depth) {
    const Location path = archive.inside(member.name);
    keep_damage(path, *member.contents, [&] {
      const std::string start = member.start();
      member.contents->is_blank = start.find_first_not_of('\0') == std::string::npos;
      const bool manifest = may_be_manifest(member.name, Bytes(start));
      const bool text =
          (manifest || reader_.wants_text(member.name)) && member.size <= kMaxTextBytes;
      if (!text && !is_archive(Bytes(start)) && !reader_.wants_file(member.name, Bytes(start)))
        return;
      if (member.size > kMaxMemberBytes) {
        throw LimitReached(format("{} expands past the limit of {} for one member", member.name,
                                  human_bytes(kMaxMemberBytes)));
      }
      std::optional<archive::Spool> spool;
      const Bytes bytes = member.whole(spool);
      if (!text) return read(path, bytes, depth + 1, *member.contents);
      // Of source code only an outline is kept.
      if ((text_bytes_ += bytes.size() / (member.name.ends_with(".py") ? 16 : 1)) >
          16 * kMaxTextBytes)
        throw LimitReached("its manifests are over the limit of 256 MiB");
      const std::string_view content = bytes.text().substr(0, kMaxTextBytes);
      if (manifest) {
        member.contents->manifest = content;
      } else {
        member.contents->text = reader_.read_text(member.name, content);
      }
    });
  }

  void list_zip(const Location& path, Bytes bytes, Contents& out, std::vector<Pending>& pending) {
    for (archive::ZipEntry& entry : archive::read_zip(bytes)) {
      spend(1, entry.size);
      const std::string name = normal_path(entry.name);
      if (entry.name.ends_with('/')) continue;
      Member& member = out.members[name] = {};
      if (!entry.is_readable()) {
        member.contents = problem_contents(
            path.inside(name), {reason::kUnsupportedFormat,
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

  void list_ar(const Location& path, Bytes bytes, int depth, Contents& out,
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
    if (copies.count("debian-binary") == 0) out.archive = Tree::Kind::static_library;
  }

  // A thin archive names files beside it. One that came out of another archive may not reach ours.
  std::shared_ptr<Contents> read_thin_member(const Location& archive, const std::string& name,
                                             int depth) {
    const Location path = archive.inside(name);
    try {
      if (depth > 0) throw IoError("it is a member of a thin archive, and lies outside it");
      const platform::MappedFile mapped(std::filesystem::path(archive.on_disk()).parent_path() /
                                        name);
      auto contents = std::make_shared<Contents>();
      read(path, mapped.bytes(), depth + 1, *contents);
      return contents;
    } catch (const IoError& error) {
      return problem_contents(path, {reason::kUnreadable, error.what()});
    }
  }

  void read_stream(const Location& path, Bytes bytes, int depth, Contents& out,
                   std::vector<Pending>& pending) {
    using Kind = archive::StreamEntry::Kind;
    archive::StreamReader stream(bytes);
    while (const auto entry = stream.next()) {
      spend(1, entry->in_place ? 0 : entry->size.value_or(0));
      const std::string name = normal_path(
          entry->size ? entry->name : std::filesystem::path(path.leaf()).stem().string());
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
        member.contents = read_streamed_member(path, name, stream, entry->size, depth);
      }
      out.members[name] = std::move(member);
      if (!entry->size) break;  // a lone compressed file, which may have been left unread
    }
  }

  std::shared_ptr<Contents> read_streamed_member(const Location& path, const std::string& name,
                                                 archive::StreamReader& stream,
                                                 std::optional<uint64_t> size, int depth) {
    std::string start;
    stream.read(kStartBytes, [&](std::string_view piece) { start += piece; });
    const auto whole = [&](std::optional<archive::Spool>& spool) {
      spool.emplace(size).append(start);
      stream.read(UINT64_MAX, [&](std::string_view piece) {
        if (!size) spend(0, piece.size());
        spool->append(piece);
      });
      return spool->finish();
    };
    const Pending member{name, size.value_or(0), [&] { return start; }, whole};
    read_member(path, member, depth);
    const Contents& found = *member.contents;
    return found.file || found.archive || found.is_blank || found.has_text() ||
                   !found.manifest.empty()
               ? member.contents
               : nullptr;
  }

  const Reader& reader_;
  uint64_t most_bytes_;
  std::atomic<uint64_t> entries_{0};
  std::atomic<uint64_t> bytes_{0};
  std::atomic<uint64_t> text_bytes_{0};
};

}  // namespace

bool is_archive(Bytes start) {
  return archive::is_zip(start) || archive::is_ar(start) || archive::is_tar(start) ||
         archive::is_compressed(start);
}

std::shared_ptr<Contents> problem_contents(const Location& location, Problem problem) {
  return std::make_shared<Contents>(Contents{
      .file = freeze({.name = std::string(location.leaf()), .problem = std::move(problem)})});
}

std::shared_ptr<Contents> read_contents(const Location& path, Bytes bytes, const Reader& reader,
                                        bool named) {
  auto contents = std::make_shared<Contents>();
  try {
    Unpacker(reader, bytes.size()).read(path, bytes, 0, *contents, named);
  } catch (const LimitReached& limit) {
    return problem_contents(path, {reason::kLimitReached, limit.what()});
  } catch (const std::bad_alloc&) {
    return problem_contents(path, {reason::kLimitReached, "there is not enough memory to read it"});
  }
  return contents;
}

}  // namespace cuvet::source
