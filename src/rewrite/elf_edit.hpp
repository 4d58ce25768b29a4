#pragma once

#include <map>

#include "formats/object/elf.hpp"
#include "rewrite/elf_rewrite.hpp"

namespace cuvet::rewrite {

// The new content of one section of containers.
struct SectionChange {
  size_t index = 0;
  std::string content;
  bool has_pinned = false;
  // By each container's old offset in the section: its new one, and its new size.
  std::map<uint64_t, std::pair<uint64_t, uint64_t>> moves;

  // Where an old offset goes. Throws CannotRewrite for one inside a container.
  uint64_t moved(uint64_t offset, const object::ElfSection& old) const;
};

// A copy of an ELF file to change in place, beside the original to read from.
struct ElfEdit {
  const object::Elf& elf;
  std::string bytes;
  std::vector<Elf64_Shdr> sections;

  explicit ElfEdit(const object::Elf& original);

  template <typename T>
  void put(uint64_t offset, const T& value) {
    Bytes(bytes).slice(offset, sizeof(T), "a field");
    std::memcpy(bytes.data() + offset, &value, sizeof(T));
  }

  // Lets `change` alter each record of every section of this type.
  template <typename Record, typename Change>
  void edit_records(uint32_t type, Change change) {
    for (const object::ElfSection& section : elf.sections()) {
      const Bytes records = section.sh_type == type ? elf.contents(section) : Bytes();
      for (uint64_t at = 0; records.holds(at, sizeof(Record)); at += sizeof(Record)) {
        auto record = Bytes(bytes).read<Record>(records.origin() + at);
        change(record, section);
        put(records.origin() + at, record);
      }
    }
  }

  // Gives the symbols of a changed section their new values, once `sections` has its new address.
  void move_symbols(const SectionChange& change);
};

std::string rewrite_object(const object::Elf& elf, const std::vector<SectionChange>& changes);
std::string rewrite_linked(const object::Elf& elf, const std::vector<SectionChange>& changes);

}  // namespace cuvet::rewrite
