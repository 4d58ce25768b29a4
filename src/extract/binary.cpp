#include "extract/binary.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

#include "extract/host_modules.hpp"
#include "extract/named_libraries.hpp"
#include "extract/runtime_version.hpp"
#include "formats/fatbin/container.hpp"
#include "formats/fatbin/cubin.hpp"
#include "rules/tables.hpp"

namespace cuvet::extract {
namespace {

// NVSHMEM ships such a file under the name .ltoir.fatbin.
constexpr std::string_view kBareLtoMagic = "\xed\x43\x4e\x7f";

void read_device_file(Bytes bytes, FileFacts& file) {
  const bool container = bytes.starts_with(fatbin::kContainerMagic);
  file.format = container                 ? FileFormat::fatbin
                : fatbin::is_cubin(bytes) ? FileFormat::cubin
                                          : FileFormat::ptx;
  file.modules.push_back(fatbin::read_module(bytes));
  // A section cut out with objcopy holds several containers in a row.
  for (uint64_t at = file.modules.back().size; container;) {
    at = bytes.text().find_first_not_of('\0', at);
    if (at == std::string_view::npos) break;
    if (!bytes.matches(at, fatbin::kContainerMagic))
      throw_malformed(at, "stray bytes follow the fat binary");
    file.modules.push_back(fatbin::read_module(bytes.from(at, "a fat binary")));
    at += file.modules.back().size;
  }
}

object::HostFile read_host(Bytes bytes) {
  if (object::is_pe(bytes)) return object::read_pe_host(bytes);
  if (object::is_coff(bytes)) return object::read_coff_host(bytes);
  if (object::Elf::is_elf64(bytes)) return object::read_elf_host(bytes);
  // 32-bit and big-endian ELF: no CUDA release since 9 runs these, so a plain search will do.
  bytes.slice(0, sizeof(Elf32_Ehdr), "the ELF header");
  if (bytes.u8(EI_CLASS) - 1U > 1 || bytes.u8(EI_DATA) - 1U > 1) {
    throw_malformed(EI_CLASS, "the ELF header is damaged");
  }
  return {.format = object::HostFormat::elf, .regions = {{"", bytes, false, true}}};
}

void read_host_file(Bytes bytes, FileFacts& file) {
  file.format = object::is_pe(bytes)     ? FileFormat::pe
                : object::is_coff(bytes) ? FileFormat::coff
                                         : FileFormat::elf;
  object::HostFile host = read_host(bytes);
  file.kind = host.kind;
  file.machine = host.machine;
  file.linkage = host.linkage;
  read_library_strings(host, file);
  if (is_driver_library(file.library_name())) return;  // its own kernels are the driver's affair
  file.compiler = find_compiler(host, file.name, file.library_name());
  HostModules found = find_host_modules(bytes, host);
  if (file.compiler) found.modules.clear();  // what it holds is raw material for its output
  file.modules = std::move(found.modules);
  file.runtime = find_runtime(host, file.library_name(), found.runtime_marks);
  const bool registers =
      std::ranges::count(file.modules, fatbin::Role::registered, &fatbin::Module::role) > 0;
  if (!file.runtime && found.runtime_marks.error_names && registers) file.runtime = RuntimeUse();
}

bool is_named_as_binary(std::string_view path) {
  const std::string name = lower(base_name(path));
  const auto endings = {".so", ".dll", ".pyd", ".whl", ".cubin", ".fatbin"};
  const size_t so = name.rfind(".so.");
  return std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); }) ||
         (so != std::string::npos &&
          name.find_first_not_of("0123456789.", so + 4) == std::string::npos);
}

}  // namespace

bool is_binary(Bytes bytes) {
  return bytes.starts_with(object::kElfMagic) || object::is_pe(bytes) || object::is_coff(bytes) ||
         fatbin::starts_like_module(bytes);
}

bool is_damaged_binary(std::string_view path, Bytes start) {
  if (!is_named_as_binary(path)) return false;
  // Packages for several platforms hold Mach-O files too, which CUDA left long ago.
  const bool mach_o = start.matches(1, "\xfa\xed\xfe") || start.starts_with("\xca\xfe\xba");
  return !mach_o && !start.starts_with(kBareLtoMagic) &&
         describe_other_file(base_name(path), start).problem;
}

FileFacts read_binary(std::string_view name, Bytes bytes, Depth depth) {
  FileFacts file{.name = std::string(name), .size = bytes.size()};
  keep_problem(file, [&] {
    (fatbin::starts_like_module(bytes) ? read_device_file : read_host_file)(bytes, file);
    read_payloads(bytes, file, depth);
  });
  file.sets = group_modules(file.modules);
  return file;
}

FileFacts describe_other_file(std::string_view name, Bytes start) {
  const std::string_view text = start.text().substr(0, 4096);
  const bool is_text = !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_space(c) || static_cast<unsigned char>(c) >= ' ';
  });
  // Packagers that cannot keep links write the name of the target, or a linker script, instead.
  const bool linker_script = is_text && (contains(text, "GROUP") || contains(text, "INPUT") ||
                                         (text.size() < 256 && contains(text, ".so")));
  FileFacts file{.name = std::string(name),
                 .format = is_text ? FileFormat::text : FileFormat::other,
                 .size = start.size()};
  if (text.empty()) {
    file.problem = {reason::kDamaged, "the file is empty (at offset 0x0)"};
  } else if (text.starts_with("version https://git-lfs")) {
    file.problem = {reason::kDamaged, "this is a Git LFS pointer, not the file; run git lfs pull"};
  } else if (start.starts_with(kBareLtoMagic)) {
    file.problem = {reason::kUnsupportedFormat, "it is bare LTO IR, which only a linker takes"};
  } else if ((is_named_as_binary(name) || name.ends_with(".ptx")) && !linker_script) {
    file.problem = {reason::kDamaged,
                    "it does not start as a file of that name should (at offset 0x0)"};
  } else if (!is_text) {
    file.problem = {reason::kUnsupportedFormat,
                    "it is not a binary or an archive that cuvet reads"};
  }
  return file;
}

void keep_problem(FileFacts& file, const std::function<void()>& work) {
  const auto keep = [&](Reason reason, const char* message) {
    if (!file.problem) file.problem = Problem{reason, message};
  };
  try {
    work();
  } catch (const MalformedInput& error) {
    keep(reason::kDamaged, error.what());
  } catch (const LimitReached& error) {
    keep(reason::kLimitReached, error.what());
  } catch (const std::bad_alloc&) {
    keep(reason::kLimitReached, "there is not enough memory to read it");
  }
}

}  // namespace cuvet::extract
