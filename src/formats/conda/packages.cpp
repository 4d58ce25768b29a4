#include "formats/conda/packages.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cuvet::conda {
namespace {

std::string_view without_last_part(std::string_view address) {
  const size_t slash = address.rfind('/');
  return address.substr(0, slash == std::string_view::npos ? 0 : slash);
}

size_t start_of_name(std::string_view spec) {
  const size_t colons = spec.rfind("::");
  return colons == std::string_view::npos ? 0 : colons + 2;
}

bool is_name_character(char c) { return is_letter(c) || is_digit(c) || contains("_-.", {&c, 1}); }

}  // namespace

std::optional<Spec> Spec::parse(std::string_view text, size_t line) {
  text = trim(text);
  const std::string_view rest = text.substr(start_of_name(text));
  const auto length =
      static_cast<size_t>(std::ranges::find_if_not(rest, is_name_character) - rest.begin());
  const std::string_view limits = trim(rest.substr(length));
  if (length == 0 || text.starts_with('-') || printable(text) != text ||
      !(limits.empty() || is_digit(limits[0]) || contains("=<>!~[*", limits.substr(0, 1))))
    return std::nullopt;
  return Spec{std::string(text), lower(rest.substr(0, length)), line};
}

Spec Spec::loosened() const { return {text.substr(0, start_of_name(text)) + name, name, line}; }

std::optional<Record> Record::at(std::string_view address) {
  const size_t mark = std::min(address.find('#'), address.size());
  Record record{.address = std::string(address.substr(0, mark)),
                .hash = std::string(address.substr(std::min(mark + 1, address.size())))};
  std::string_view stem = record.file_name();
  if (!(stem.ends_with(".conda") || stem.ends_with(".tar.bz2")) || printable(address) != address)
    return std::nullopt;
  stem.remove_suffix(stem.ends_with(".conda") ? 6 : 8);
  for (std::string* part : {&record.build, &record.version}) {
    const size_t dash = stem.rfind('-');
    if (dash == std::string_view::npos) return std::nullopt;
    *part = stem.substr(dash + 1);
    stem = stem.substr(0, dash);
  }
  record.name = stem;
  const auto spec = Spec::parse(stem);
  return spec && spec->name == stem ? std::optional(record) : std::nullopt;
}

std::string_view Record::file_name() const { return base_name(address); }
std::string_view Record::subdir() const { return base_name(without_last_part(address)); }
std::string_view Record::channel() const { return without_last_part(without_last_part(address)); }

bool Record::depends_on(std::string_view other) const {
  return depends && std::ranges::count(*depends, other) > 0;
}

void Record::add_dependency(std::string_view spec) {
  const auto parsed = Spec::parse(spec);
  if (parsed && depends) depends->push_back(parsed->name);
}

void Record::add_constraint(std::string_view spec) {
  if (const auto parsed = Spec::parse(spec)) constrains.push_back(parsed->name);
}

}  // namespace cuvet::conda
