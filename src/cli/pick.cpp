#include "app/catalog_commands.hpp"
#include "app/output.hpp"
#include "base/error.hpp"
#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "platform/memory.hpp"
#include "report/html/selector_html.hpp"
#include "report/json/pick_json.hpp"
#include "report/text/pick_text.hpp"

namespace cuvet::cli {
namespace {

int pick_main(const Arguments& args) {
  platform::prepare_heap();
  Progress progress;
  app::CatalogRequest request = args.catalog();
  request.on_status = [&](const std::string& text) { progress.set(text); };
  const pick::Pick pick = app::run_pick({.requirements = args.all("REQUIREMENT"),
                                         .targets = args.targets(),
                                         .catalog = request,
                                         .pypi_only = args.has("--pypi-only"),
                                         .installer = args.one("--for")});
  progress.finish();
  print_report(args, pick, report::write_pick, report::pick_json);
  if (pick.answer == pick::Answer::unknown) return kExitUnknown;
  return pick.answer == pick::Answer::found ? kExitOk : kExitProblem;
}

int catalog_main(const Arguments& args) {
  if (args.has("--make") != args.has("--output")) throw UsageError("--make and -o go together");
  if (!args.has("--html") && (args.has("--gpu") || args.has("--driver") || args.has("--python")))
    throw UsageError("--gpu, --driver and --python say what the page of --html offers");
  if (const auto page = args.one("--html")) {
    platform::prepare_heap();
    app::check_writable(*page, args.all("--catalog"));
    Progress progress;
    app::CatalogRequest request = args.catalog();
    request.on_status = [&](const std::string& text) { progress.set(text); };
    const app::Selector selector =
        app::make_selector(request, args.all("--gpu"), args.all("--driver"));
    progress.finish();
    app::write_output(*page, report::selector_html(selector));
  } else if (args.has("--make")) {
    app::write_catalog(args.required("--make"), args.required("--output"));
  } else {
    print_report(args, app::list_catalog(args.catalog()), report::write_catalog_listing,
                 report::catalog_listing_json);
  }
  return kExitOk;
}

}  // namespace

Command pick_command() {
  return {
      .name = "pick",
      .help =
          "Print one command that installs a project or packages so that they run on these GPUs",
      .options = with_requirement_options(with_target_options(
          {{.name = "REQUIREMENT",
            .value = "REQUIREMENT",
            .help = "A project's folder or file, a whole pip or conda line in quotes, or packages: "
                    "torch, 'vllm>=0.10'",
            .repeats = true},
           {.name = "--pypi-only", .help = "Use no other index"},
           {.name = "--for",
            .value = "TOOL",
            .help = "pip, uv, conda, or constraints for a file that rules out what cannot run. "
                    "Default: the tool of the project's files, else pip"}},
          1, "this machine's GPUs", "")),
      .run = pick_main};
}

Command catalog_command() {
  return {
      .name = "catalog",
      .help = "List the releases that cuvet knows, or write a page that shows what runs where",
      .options = {catalog_option(),
                  {.name = "--only", .value = "FILE", .help = "List this catalog and no other"},
                  {.name = "--html",
                   .value = "FILE",
                   .help = "Write a page on which a person chooses a GPU, and copies a command"},
                  {.name = "--gpu",
                   .value = "GPU",
                   .help = "A GPU for that page. Default: every well-known one",
                   .repeats = true},
                  {.name = "--driver",
                   .value = "DRIVER",
                   .help = "A driver for that page. Default: every branch from 470 on",
                   .repeats = true},
                  {.name = "--python",
                   .value = "VERSION",
                   .help = "The Python for that page. Default: that of the catalog"},
                  {.name = "--make",
                   .value = "FILE",
                   .help = "The manifest that scripts/make-catalog.py writes"},
                  {.name = "-o,--output", .value = "FILE", .help = "The catalog to make"}},
      .run = catalog_main};
}

}  // namespace cuvet::cli
