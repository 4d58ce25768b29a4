#include "report/text/inspect_text.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "platform/parallel.hpp"
#include "rules/target.hpp"

namespace cuvet::report {
namespace {

std::string describe_format(const FileFacts& file) {
  if (file.kind == object::HostKind::none)
    return file.format == FileFormat::fatbin ? "fat binary" : name_of(file.format);
  return format("{} {} {}", file.is_windows() ? "Windows" : "Linux", name_of(file.machine),
                name_of(file.kind));
}

void write_facts(Page& page, const FileFacts& file) {
  std::map<fatbin::ImageKind, std::set<std::pair<Arch, Version>>> targets;
  std::map<fatbin::Compression, size_t> compression;
  std::set<Version> toolkits;
  for (const ModuleSet& set : file.sets) {
    for (const fatbin::Image& image : file.first_of(set).images) {
      // The empty module that nvcc adds at link time says nothing about where the file runs.
      if (file.first_of(set).counts()) {
        targets[image.kind].emplace(
            image.arch, image.kind == fatbin::ImageKind::ptx ? image.version : Version());
      }
      compression[image.compression] += set.members.size();
      if (image.toolkit) toolkits.insert(*image.toolkit);
    }
  }
  std::vector<std::vector<Span>> rows;
  const auto add_row = [&](const char* title, const auto& items, auto text_of) {
    std::vector<std::string> parts;
    for (const auto& item : items) parts.push_back(text_of(item));
    if (!parts.empty()) rows.push_back({{title, Style::dim}, join(parts, ", ")});
  };
  add_row("cubins", targets[fatbin::ImageKind::cubin], [](const auto& t) { return t.first.sm(); });
  add_row("PTX", targets[fatbin::ImageKind::ptx],
          [](const auto& t) { return format("{} (ISA {})", t.first.compute(), t.second.str()); });
  add_row("LTO IR", targets[fatbin::ImageKind::lto],
          [](const auto& t) { return "lto_" + t.first.suffix(); });
  add_row("unknown kind", targets[fatbin::ImageKind::unknown],
          [](const auto& t) { return t.first.sm(); });
  add_row("compression", compression, [](const auto& c) {
    return format("{} ({})", name_of(c.first), counted(c.second, "image"));
  });
  add_row("toolkit", toolkits, [](Version v) { return v.str(); });
  if (file.runtime) {
    rows.push_back({{"runtime", Style::dim},
                    format("CUDA {}, {}", file.runtime->version_text(),
                           std::array{"linked statically", "linked dynamically",
                                      "this library"}[static_cast<size_t>(file.runtime->link)])});
  }
  if (file.compiler)
    rows.push_back({{"compiler", Style::dim},
                    format("{} {}", name_of(file.compiler->kind), file.compiler->version.str())});
  add_row("needs", file.linkage.needed, [](const std::string& name) { return name; });
  page.table(rows);
}

void write_sets(Page& page, const FileFacts& file) {
  constexpr size_t kMostRows = 14;
  std::map<std::tuple<std::string, fatbin::Role, std::string>, size_t> counts;
  for (const ModuleSet& set : file.sets) {
    const fatbin::Module& module = file.first_of(set);
    std::set<std::pair<std::pair<fatbin::ImageKind, Arch>, std::string>> sorted;
    for (const fatbin::Image& image : module.images)
      sorted.insert({{image.kind, image.arch}, image.target()});
    std::vector<std::string> names;
    names.reserve(sorted.size());
    for (const auto& entry : sorted) names.push_back(entry.second);
    counts[{module.section, module.role, join(names, " ")}] += set.members.size();
  }
  if (file.modules.size() < 2) return;
  std::vector<std::pair<std::tuple<std::string, fatbin::Role, std::string>, size_t>> order(
      counts.begin(), counts.end());
  std::ranges::stable_sort(order, std::greater(), [](const auto& row) { return row.second; });
  std::vector<std::vector<Span>> rows{heading({"modules", "section", "loaded", "images"})};
  size_t hidden = 0;
  for (const auto& [key, count] : order) {
    const auto& [section, role, images] = key;
    if (rows.size() > kMostRows) {
      hidden += count;
    } else {
      rows.push_back({with_commas(count), section, name_of(role), images});
    }
  }
  if (hidden > 0)
    rows.push_back({with_commas(hidden), "", "",
                    format("in {} other sets (--json lists all)", order.size() - kMostRows)});
  page.gap();
  page.table(rows, "r");
}

void write_module_kernels(Page& page, const fatbin::Module& module, size_t index) {
  std::unordered_map<std::string_view, std::string> names;  // the same in each image
  const auto number = [](const auto& value) { return value ? std::to_string(*value) : "-"; };
  for (const fatbin::Image& image : module.images) {
    if (image.kind == fatbin::ImageKind::ptx && module.has_cubin()) continue;
    for (const fatbin::Kernel& kernel : image.kernels) {
      const auto [name, added] = names.try_emplace(kernel.name);
      if (added) name->second = demangle(kernel.name);
      const std::string bounds = kernel.required_threads
                                     ? "=" + extent_text(*kernel.required_threads)
                                 : kernel.max_threads ? extent_text(*kernel.max_threads)
                                                      : "-";
      page.line(format("  {:>6}  {:<12} {:>4} {:>7} {:>6} {:>7}  {}", index, image.target(),
                       number(kernel.registers), number(kernel.shared_bytes),
                       number(kernel.stack_bytes), bounds, name->second));
    }
  }
}

void write_kernels(Page& page, const FileFacts& file) {
  std::vector<Page> parts(file.modules.size(), Page(page.colour()));
  platform::parallel_for(
      parts.size(), [&](size_t i) { write_module_kernels(parts[i], file.modules[i], i); },
      file.size);
  if (std::ranges::all_of(parts, [](const Page& part) { return part.text().empty(); })) return;
  page.gap();
  page.line({{"  module  target       regs  shared  stack  bounds  kernel", Style::dim}});
  for (const Page& part : parts) page.append(part);
}

void write_sizes(Page& page, const app::Inspection& inspection) {
  const std::vector<TargetSize>& sizes = inspection.sizes;
  if (sizes.empty()) return;
  uint64_t total = 0;
  for (const TargetSize& size : sizes) total += size.stored_bytes;
  std::vector<std::vector<Span>> rows{
      heading({"target", "images", "stored", "share", "expanded", "cutting it costs"})};
  for (const TargetSize& size : sizes) {
    const CutCost& cost = size.cut;
    std::vector<std::string> effects;
    if (!cost.lost.empty()) effects.push_back("kernels on " + list_capabilities(cost.lost));
    if (!cost.to_jit.empty()) effects.push_back("JIT on " + list_capabilities(cost.to_jit));
    rows.push_back(
        {size.target, with_commas(size.images), human_bytes(size.stored_bytes),
         format("{}%", (100 * size.stored_bytes + total / 2) / std::max<uint64_t>(total, 1)),
         human_bytes(size.expanded_bytes), effects.empty() ? "no GPU" : join(effects, "; ")});
  }
  page.gap();
  page.line({{"bytes per architecture", Style::bold}, format(" ({} in all)", human_bytes(total))});
  page.table(rows, "lrrrr");
  page.line("cuvet slim PATH --gpu GPU... --dry-run shows what keeping only some GPUs saves.");

  rows = {heading({"code", "copies", "kernel"})};
  for (const KernelSize& kernel : inspection.largest_kernels) {
    rows.push_back({human_bytes(kernel.code_bytes), with_commas(kernel.copies),
                    shortened(demangle(kernel.name), 150)});
  }
  if (rows.size() == 1) return;
  page.gap();
  page.line({{"largest kernels", Style::bold}, " (uncompressed, all cubins together)"});
  page.table(rows, "rr");
}

void write_file(Page& page, const Part& part, bool kernels) {
  const FileFacts& file = *part.facts;
  size_t images = 0;
  uint64_t bytes = 0;
  for (const fatbin::Module& module : file.modules) {
    images += module.images.size();
    bytes += module.size;
  }
  page.gap();
  if (file.problem) {
    page.line({{part.shown(), Style::bold},
               ": ",
               span_of(Verdict::unknown),
               ": " + file.problem->message});
    return;
  }
  page.line(
      {{part.shown(), Style::bold},
       format(": {}, {}", describe_format(file),
              file.modules.empty() ? "no device code"
                                   : format("{}, {}, {}", counted(file.modules.size(), "module"),
                                            counted(images, "image"), human_bytes(bytes)))});
  write_facts(page, file);
  write_sets(page, file);
  if (kernels) write_kernels(page, file);
}

}  // namespace

std::string extent_text(const fatbin::Extent& extent) {
  if (extent[2] != 1) return format("{}x{}x{}", extent[0], extent[1], extent[2]);
  return extent[1] != 1 ? format("{}x{}", extent[0], extent[1]) : std::to_string(extent[0]);
}

void write_inspection(Page& page, const app::Inspection& inspection) {
  const app::InspectOptions& asked = inspection.asked;
  const auto& parts = inspection.program->parts;
  if (asked.save_to) {
    page.line({{"saved", Style::good},
               format(": the facts of {} to {} ({})", counted(parts.size(), "file"), *asked.save_to,
                      human_bytes(inspection.saved_bytes))});
  }
  // Whoever only saves wants no listing of thousands of files.
  const bool listing = !asked.save_to || asked.kernels || asked.sizes;
  size_t plain = 0;
  for (const Part& part : parts) {
    const FileFacts& file = *part.facts;
    if (file.problem ||
        (listing && (parts.size() == 1 || uses_cuda(file) || !file.modules.empty()))) {
      write_file(page, part, asked.kernels);
    } else if (listing) {
      ++plain;
    }
  }
  if (plain > 0) {
    page.gap();
    page.line(format("{} with no device code (--json lists them)", counted(plain, "file")));
  }
  write_sizes(page, inspection);
  if (asked.export_to) {
    page.gap();
    page.line(
        format("wrote {} to {}", counted(inspection.images_exported, "image"), *asked.export_to));
  }
}

}  // namespace cuvet::report
