#include "report/html/page_parts.hpp"

#include "rules/embedded.hpp"

namespace cuvet::report {

std::string page_from(const std::string& name, const Json& data) {
  std::string embedded;  // with no '<', nothing in it can end its script element
  for (const char c : json_text(data)) c == '<' ? embedded += "\\u003c" : embedded += c;
  std::string page(rules::embedded_data(name + ".html"));
  const auto fill = [&](std::string_view slot, std::string_view text) {
    page.replace(page.find(slot), slot.size(), text);
  };
  fill("PAGE_COLOURS", rules::embedded_data("colours.css"));
  fill("PAGE_STYLE", rules::embedded_data(name + ".css"));
  fill("PAGE_SCRIPT", rules::embedded_data(name + ".js"));
  fill("PAGE_DATA", embedded);
  return page;
}

}  // namespace cuvet::report
