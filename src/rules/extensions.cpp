#include "rules/extensions.hpp"

#include <algorithm>

#include "base/csv.hpp"
#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "rules/embedded.hpp"

namespace cuvet::rules {
namespace {

constexpr uint64_t kUsualJobGib = 3;

const std::vector<Extension>& extensions() {
  static const auto rows = [] {
    std::vector<Extension> table;
    for (CsvRows row(embedded_data("extensions.csv")); row.next();) {
      const auto least = Arch::parse(row["least_gpu"]);
      const std::string_view from = row["built_from"];
      table.push_back({std::string(row["package"]), split_any(row["modules"], " "),
                       row["needs_torch"] == "yes", least ? std::optional(least->cc) : std::nullopt,
                       split_any(row["build_variables"], "|"),
                       parse_unsigned(row["job_gib"]).value_or(kUsualJobGib) * kGiB,
                       std::string(from.empty()     ? row["package"]
                                   : from == "none" ? ""
                                                    : from),
                       split_any(row["libraries"], " ")});
    }
    return table;
  }();
  return rows;
}

bool lists(std::string_view list, std::string_view item) {
  return std::ranges::count(split(list, ' '), item) > 0;
}

std::string_view without_post(std::string_view version) {
  return version.substr(0, version.find(".post"));
}

// A bare major stands for all its minors.
std::optional<std::string> cuda_among(std::string_view list, Version cuda, bool must_match) {
  std::optional<std::string> found;
  for (const std::string_view each : split(list, ' ')) {
    const Version own = Version::parse(each).value_or(Version());
    if (own.major == cuda.major &&
        (!contains(each, ".") || own == cuda || (!must_match && own < cuda)))
      found = each;
  }
  return found;
}

// PyTorch's wheels have the new ABI from 2.7 on, and those of 2.6 for CUDA 12.6.
bool has_new_abi(Version torch, Version cuda) {
  return torch >= Version{2, 7} || (torch == Version{2, 6} && cuda >= Version{12, 6});
}

std::vector<PrebuiltWheel> wheels_of(const CsvRows& row, const WheelQuery& query) {
  const auto torch = python::Release::parse(query.torch);
  const Version series =
      torch ? Version{static_cast<int>(torch->number(0)), static_cast<int>(torch->number(1))}
            : Version();
  const bool has_torch = !row["torch"].empty() && query.package != kTorchForJetson;
  const auto cuda = query.cuda ? cuda_among(row["cuda"], *query.cuda,
                                            has_torch || query.package == kTorchForJetson ||
                                                !query.takes_earlier_cuda)
                               : std::nullopt;
  const bool names_python = contains(row["address"], "{python}");
  const auto pythons = split_any(row["python"], " ");
  std::string python = query.python          ? format("3.{}", *query.python)
                       : pythons.size() == 1 ? std::string(pythons[0])
                                             : "";
  const char* abi = query.new_abi.value_or(has_new_abi(series, query.cuda.value_or(Version())))
                        ? "TRUE"
                        : "FALSE";
  if (!lists(row["package"], query.package) || !lists(row["platform"], name_of(query.platform)) ||
      !cuda || (has_torch && !lists(row["torch"], series.str())) ||
      (python.empty() ? names_python : !pythons.empty() && !lists(row["python"], python)) ||
      (!row["cxx11abi"].empty() && !lists(row["cxx11abi"], abi)))
    return {};
  std::string digits = *cuda;
  std::erase(digits, '.');
  std::erase(python, '.');
  const char* platform = query.platform == python::Platform::windows_x86_64  ? "win_amd64"
                         : query.platform == python::Platform::linux_aarch64 ? "linux_aarch64"
                                                                             : "linux_x86_64";
  std::vector<PrebuiltWheel> wheels;
  for (const std::string_view version : split(row["versions"], ' ')) {
    // A pin of 2.5.2 stands for Paddle's 2.5.2.post117 too.
    if (!version.empty() && query.versions.allows(version) == false &&
        (has_torch || query.versions.allows(without_post(version)) == false))
      continue;
    wheels.push_back({std::string(version), row["how"],
                      with_values(row["address"], {{"version", std::string(version)},
                                                   {"torch", series.str()},
                                                   {"cuda", digits},
                                                   {"python", python},
                                                   {"abi", abi},
                                                   {"platform", platform}})});
  }
  return wheels;
}

std::string_view digits_after(std::string_view text, std::string_view lead) {
  for (size_t at = text.find(lead); at != std::string_view::npos; at = text.find(lead, at + 1)) {
    const std::string_view rest = text.substr(at + lead.size());
    if (!rest.empty() && is_digit(rest[0]))
      return rest.substr(0, rest.find_first_not_of("0123456789."));
  }
  return {};
}

}  // namespace

const Extension* find_extension(std::string_view package) {
  // A git address has only its repository's name, which may differ from the package's.
  const auto found = std::ranges::find_if(extensions(), [&](const Extension& each) {
    return each.package == package ||
           (!package.empty() && contains(each.built_from, format("/{}/#", package)));
  });
  return found == extensions().end() ? nullptr : &*found;
}

Extension extension_or_default(const std::string& package) {
  if (const Extension* known = find_extension(package)) return *known;
  return {.package = package,
          .build_variables = {"FORCE_CUDA=1", "TORCH_CUDA_ARCH_LIST={cc}"},
          .job_bytes = kUsualJobGib * kGiB,
          .built_from = package};
}

const Extension* extension_with_module(std::string_view module) {
  const auto found = std::ranges::find_if(extensions(), [&](const Extension& each) {
    return std::ranges::count(each.modules, module) > 0;
  });
  return found == extensions().end() ? nullptr : &*found;
}

std::optional<PrebuiltWheel> find_prebuilt(const WheelQuery& query) {
  std::optional<PrebuiltWheel> found;
  const python::Specifier from_near(
      query.near.empty() ? "" : ">=" + query.near.substr(0, query.near.find('+')));
  // The rows of a package go from its later releases to its earlier ones.
  for (CsvRows row(embedded_data("extension_wheels.csv")); row.next_with(query.package);) {
    for (PrebuiltWheel& wheel : wheels_of(row, query)) {
      const bool is_nearer = found && !query.near.empty() &&
                             without_post(wheel.version) != without_post(found->version) &&
                             from_near.allows(wheel.version) == true;
      if (!found || is_nearer) found = std::move(wheel);
    }
  }
  return found;
}

std::string torch_in_tag(std::string_view version) {
  const std::string local = lower(version.substr(std::min(version.find('+'), version.size())));
  std::string torch(digits_after(local, "torch"));
  if (torch.empty()) torch = digits_after(local, "pt");
  // Without a dot, the first digit is the major: pt24, pt113.
  if (torch.size() > 1 && !contains(torch, ".")) torch.insert(1, ".");
  const auto parts = split_any(torch, ".");
  return parts.size() >= 2 ? format("{}.{}", parts[0], parts[1]) : "";
}

}  // namespace cuvet::rules
