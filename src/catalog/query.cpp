#include "catalog/query.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "catalog/documented.hpp"

namespace cuvet::catalog {
namespace {

bool is_known(const Catalog& catalog, const python::Requirement& requirement, Platform platform,
              Names names) {
  if (names == Names::as_pip_reads_them && !names_one_package(catalog, requirement)) return false;
  return std::ranges::any_of(
      catalog.packages_named(requirement.name), [&](const std::string& package) {
        return asks_for(requirement, package) &&
               std::ranges::any_of(catalog.builds_of(package, platform), [](const Build* build) {
                 return build->source != Source::unread;
               });
      });
}

bool was_downloaded(const Catalog& catalog, const std::string& package, Platform platform) {
  return std::ranges::count(catalog.builds_of(package, platform), Source::downloaded,
                            &Build::source) > 0;
}

}  // namespace

std::optional<python::Requirement> pin_of_wheel(const Catalog& catalog,
                                                const python::Direct& direct, Platform platform) {
  const auto wheel = direct.wheel();
  const Build* build =
      wheel ? catalog.find(*wheel, "", platform, tag_of_wheel_address(direct.address)) : nullptr;
  const bool is_catalogs = contains(direct.address, ".pytorch.org/") ||
                           contains(direct.address, "//files.pythonhosted.org/");
  if (build == nullptr || (!is_catalogs && build->source != Source::downloaded))
    return std::nullopt;
  return python::Requirement{build->name, direct.extras, python::Specifier("===" + build->version)};
}

const Choice* choice_for(const Selection& selection, std::string_view family) {
  const auto found = std::ranges::find(selection, family, &Choice::family);
  return found == selection.end() ? nullptr : &*found;
}

std::string family_named(const Catalog& catalog, const python::Requirement& requirement) {
  const auto& packages = catalog.packages_named(requirement.name);
  return packages.empty() ? "" : family_of(packages[0]);
}

bool meets(const Build& build, const python::Requirement& requirement) {
  return requirement.specifier.allows(build.release) && asks_for(requirement, build.name);
}

bool is_front_of_a_family(const Catalog& catalog, const std::string& name) {
  return !catalog.has(name) && !catalog.packages_named(name).empty();
}

bool names_one_package(const Catalog& catalog, const python::Requirement& requirement) {
  const auto is_asked_for = [&](const std::string& package) {
    return asks_for(requirement, package);
  };
  return catalog.has(requirement.name) ||
         (!requirement.extras.empty() &&
          std::ranges::count_if(catalog.packages_named(requirement.name), is_asked_for) == 1);
}

Query make_query(const Catalog& catalog, const python::Requirements& asked,
                 const Interpreter& interpreter, Names names) {
  Query query{.interpreter = interpreter};
  for (const python::Requirement& each : asked.requirements) {
    // What another project's index has under a known name is not known.
    const bool is_bound_elsewhere =
        std::ranges::any_of(asked.indexes, [&](const python::IndexOption& index) {
          return index.package == each.name && !is_pytorchs(index.address) &&
                 !was_downloaded(catalog, each.name, interpreter.platform);
        });
    if (interpreter.holds(each.marker))
      (!is_bound_elsewhere && is_known(catalog, each, interpreter.platform, names) ? query.wants
                                                                                   : query.others)
          .push_back(each);
  }
  for (const auto* limits : {&asked.constraints, &asked.overrides}) {
    std::ranges::copy_if(*limits, std::back_inserter(query.constraints),
                         [&](const python::Requirement& each) {
                           return interpreter.holds(each.marker) &&
                                  is_known(catalog, each, interpreter.platform, names);
                         });
  }
  for (const python::Direct& direct : asked.direct) {
    if (const auto pin = pin_of_wheel(catalog, direct, interpreter.platform)) {
      query.wants.push_back(*pin);
    } else {
      query.addresses.push_back(direct);
      query.provided.insert(family_of(direct.name));
    }
  }
  for (const python::IndexOption& index : asked.indexes) {
    const std::string tag = tag_of_index(index.address);
    if (is_pytorchs(index.address)) query.torch_indexes.push_back(index);
    if (tag.empty() || (!index.package.empty() && !is_on_torch_indexes(index.package))) continue;
    query.tags.push_back(tag);
    query.tags_only |= index.flag == "--index-url";
  }
  return query;
}

}  // namespace cuvet::catalog
