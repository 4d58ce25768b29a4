#include "resolve/packages.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "source/python_packages.hpp"

namespace cuvet::resolve {
namespace {

std::optional<std::string> site_packages_of(std::string_view location) {
  const std::string_view folder = source::folder_in_site_packages(location);
  if (folder.empty()) return std::nullopt;
  return std::string(folder.substr(0, folder.rfind('/') + 1));
}

std::string folder_in(const Part& part, std::string_view root) {
  const std::string_view rest = std::string_view(part.place.path).substr(root.size());
  return std::string(rest.substr(0, rest.find('/')));
}

std::string package_outside_python(const Part& part) {
  const Place& place = part.place;
  std::string_view path = place.location.names.back();
  if (place.tree != kDisk && !part.tree->is_image())
    return std::string(base_name(place.location.on_disk()));
  if (place.tree == kDisk) path.remove_prefix(std::min(path.size(), place.argument.size()));
  const std::string folder = normal_path(folder_of(path));
  return folder.empty() ? std::string(place.location.leaf()) : folder;
}

// A package outside site-packages, or one whose own folder was given, shows by its __init__.py.
void find_package_folder(Part& part, FileSpace& space) {
  std::string_view folder = folder_of(part.place.path);
  for (int up = 0; up < 4 && !folder.empty() && !base_name(folder).starts_with('.');
       ++up, folder = folder_of(folder)) {
    if (space.text_at<python::Outline>({kDisk, format("{}/__init__.py", folder)}) == nullptr)
      continue;
    part.package = base_name(folder);
    part.python_root = folder.substr(0, folder.rfind('/') + 1);
  }
}

void assign_by_place(Part& part, FileSpace& space) {
  if (const auto& reported = part.place.reported) {
    part.package = reported->package;
    if (reported->is_python) part.python_root = site_packages_of(part.place.path).value_or("");
    return;
  }
  if (part.facts->format == FileFormat::archive || part.facts->format == FileFormat::folder) return;
  part.python_root = site_packages_of(part.place.path);
  part.package =
      part.python_root ? folder_in(part, *part.python_root) : package_outside_python(part);
  if (part.place.tree == kDisk && !part.python_root) find_package_folder(part, space);
  if (part.place.tree != kDisk && part.tree->location.leaf().ends_with(".whl"))
    part.python_root = "";
}

}  // namespace

void assign_packages(Program& program, FileSpace& space) {
  for (Part& part : program.parts) assign_by_place(part, space);
}

void assign_package_by_path(Part& library) {
  library.python_root = site_packages_of(library.place.path);
  library.package = library.python_root ? folder_in(library, *library.python_root)
                                        : std::string(folder_of(library.place.path));
}

}  // namespace cuvet::resolve
