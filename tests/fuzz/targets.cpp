#include "targets.hpp"

#include "archive/ar.hpp"
#include "archive/zip.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "compat/fit.hpp"
#include "judge/judge.hpp"
#include "judge/modules.hpp"
#include "report/inspect_json.hpp"
#include "scan/binary.hpp"
#include "scan/contents.hpp"

namespace cuvet {
namespace {

template <void (*Parse)(Bytes)>
void refusing_cleanly(std::string_view input) {
  try {
    Parse(Bytes(input));
  } catch (const Error&) {
  }
}

void read_and_judge(Bytes bytes) {
  static const std::vector<Target> targets{{Gpu::of({9, 0}), parse_driver("535")}};
  if (!is_binary(bytes)) return;
  Inventory inventory;
  FileInventory& file = inventory.files.emplace_back(read_binary("input", bytes));
  file.guarded([&] { gather_evidence(file, bytes, targets, false); });
  judge(inventory, targets[0], {});
  inspect_json(inventory, {.kernels = true});
}

void elf_input(Bytes bytes) {
  if (bytes.starts_with("\177ELF")) read_and_judge(bytes);
}

void windows_input(Bytes bytes) {
  if (is_pe(bytes) || is_coff(bytes)) read_and_judge(bytes);
}

void device_input(Bytes bytes) {
  if (starts_like_module(bytes)) read_and_judge(bytes);
}

void ptx_input(Bytes bytes) {
  const Ptx ptx = read_ptx(bytes.text());
  ptx_instruction_defect(ptx);
  for (const Kernel& kernel : ptx.kernels()) printable(kernel.name);
}

void archive_input(Bytes bytes) {
  // A thin archive would open whatever files the input names.
  if (!is_binary(bytes) && !bytes.starts_with(kThinArMagic)) read_contents("input", bytes, {});
}

void zip_input(Bytes bytes) {
  for (const ZipEntry& entry : read_zip(bytes)) {
    std::optional<Spool> spool;
    if (entry.is_readable() && entry.size < 100'000 && !entry.start(100).empty())
      entry.expand(spool);
  }
}

void ar_input(Bytes bytes) { read_ar(bytes); }

void name_input(Bytes bytes) {
  const std::string_view text = bytes.text();
  shell_word(text);
  find_cuda_library(text);
  normal_path(text);
  if (text.size() % 2 == 0) parse_driver(text);
  parse_gpu(text);
}

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string, FuzzTarget> targets{
      {"elf", refusing_cleanly<elf_input>},        {"windows", refusing_cleanly<windows_input>},
      {"fatbin", refusing_cleanly<device_input>},  {"ptx", refusing_cleanly<ptx_input>},
      {"zip", refusing_cleanly<zip_input>},        {"ar", refusing_cleanly<ar_input>},
      {"nested", refusing_cleanly<archive_input>}, {"names", refusing_cleanly<name_input>},
  };
  return targets;
}

}  // namespace cuvet
