#include "rewrite/elf_rewrite.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "extract/host_modules.hpp"
#include "rewrite/elf_edit.hpp"
#include "rewrite/rewrite.hpp"

namespace cuvet::rewrite {
namespace {

SectionChange pack_section(const object::Elf& elf, size_t index,
                           const std::vector<PlacedContainer>& containers) {
  const Bytes old = elf.contents(elf.sections()[index]);
  const auto inside = [&](const PlacedContainer& c) {
    return c.old_offset - old.origin() < old.size();
  };
  SectionChange change{index};
  for (const PlacedContainer& container : containers) {
    if (!inside(container) || !container.pinned) continue;
    change.content = old.text().substr(0, container.old_offset - old.origin() + container.old_size);
    change.has_pinned = true;
  }
  const uint64_t fixed = change.content.size();
  for (const PlacedContainer& container : containers) {
    const uint64_t at = container.old_offset - old.origin();
    if (!inside(container)) continue;
    if (at < fixed) {
      change.moves[at] = {at, container.old_size};
      continue;
    }
    change.content.resize(align_up(change.content.size(), 8));
    change.moves[at] = {change.content.size(), container.bytes.size()};
    change.content += container.bytes;
  }
  return change;
}

}  // namespace

uint64_t SectionChange::moved(uint64_t offset, const object::ElfSection& old) const {
  if (const auto found = moves.find(offset); found != moves.end()) return found->second.first;
  if (offset == 0 || offset == old.sh_size) return offset == 0 ? 0 : content.size();
  throw CannotRewrite(format("something points into the middle of a fat binary, at offset {:#x}",
                             old.sh_offset + offset));
}

ElfEdit::ElfEdit(const object::Elf& original)
    : elf(original),
      bytes(original.bytes().text()),
      sections(original.sections().begin(), original.sections().end()) {}

void ElfEdit::move_symbols(const SectionChange& change) {
  const object::ElfSection& old = elf.sections()[change.index];
  if (change.index >= SHN_LORESERVE) throw CannotRewrite("it has too many sections");
  for (const uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
    edit_records<Elf64_Sym>(type, [&](Elf64_Sym& symbol, const object::ElfSection&) {
      if (symbol.st_shndx != change.index) return;
      const uint64_t offset = symbol.st_value - old.sh_addr;
      symbol.st_value = sections[change.index].sh_addr + change.moved(offset, old);
      if (symbol.st_size != 0 && change.moves.count(offset) > 0)
        symbol.st_size = change.moves.at(offset).second;
    });
  }
}

// Nothing in an object has an address yet, so its sections are simply laid out again.
std::string rewrite_object(const object::Elf& elf, const std::vector<SectionChange>& changes) {
  ElfEdit edit(elf);
  for (const SectionChange& change : changes) {
    const object::ElfSection& old = elf.sections()[change.index];
    edit.edit_records<Elf64_Rela>(SHT_RELA, [&](Elf64_Rela& relocation,
                                                const object::ElfSection& table) {
      const auto symbol = elf.contents(elf.section(table.sh_link))
                              .read<Elf64_Sym>(ELF64_R_SYM(relocation.r_info) * sizeof(Elf64_Sym));
      if (symbol.st_shndx != change.index) return;
      // An x86 instruction counts from its own end, four bytes on.
      const bool from_end = elf.header().e_machine == EM_X86_64 &&
                            ELF64_R_TYPE(relocation.r_info) != R_X86_64_64 &&
                            (relocation.r_addend & 7) == 4;
      const uint64_t target = symbol.st_value + relocation.r_addend + (from_end ? 4 : 0);
      relocation.r_addend =
          static_cast<int64_t>(change.moved(target, old) - change.moved(symbol.st_value, old)) -
          (from_end ? 4 : 0);
    });
    edit.move_symbols(change);
  }
  std::string out = edit.bytes.substr(0, sizeof(Elf64_Ehdr));
  for (size_t i = 1; i < edit.sections.size(); ++i) {
    Elf64_Shdr& section = edit.sections[i];
    const auto change = std::ranges::find(changes, i, &SectionChange::index);
    const std::string_view content =
        change != changes.end() ? change->content
                                : Bytes(edit.bytes)
                                      .slice(elf.contents(elf.sections()[i]).origin(),
                                             elf.contents(elf.sections()[i]).size(), "a section")
                                      .text();
    if (change == changes.end() && out.size() + content.size() > 2 * elf.bytes().size() + kGiB)
      throw CannotRewrite("its sections overlap");
    out.resize(align_up(out.size(), std::min<uint64_t>(section.sh_addralign, 64)));
    section.sh_offset = out.size();
    if (elf.sections()[i].has_bytes()) section.sh_size = content.size();
    out += content;
  }
  out.resize(align_up(out.size(), 8));
  out.replace(offsetof(Elf64_Ehdr, e_shoff), 8, bytes_of(uint64_t{out.size()}));
  for (const Elf64_Shdr& section : edit.sections) out += bytes_of(section);
  return out;
}

std::string rewrite_elf(Bytes file, const std::vector<PlacedContainer>& containers) {
  const object::Elf elf(file);
  std::vector<SectionChange> changes;
  for (size_t i = 0; i < elf.sections().size(); ++i) {
    const object::ElfSection& section = elf.sections()[i];
    if (!extract::is_module_section(section.name) && !extract::is_link_input_section(section.name))
      continue;
    SectionChange change = pack_section(elf, i, containers);
    if (change.content != elf.contents(section).text()) changes.push_back(std::move(change));
  }
  return elf.header().e_type == ET_REL ? rewrite_object(elf, changes)
                                       : rewrite_linked(elf, changes);
}

}  // namespace cuvet::rewrite
