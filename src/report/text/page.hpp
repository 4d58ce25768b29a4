#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/result.hpp"

namespace cuvet::report {

enum class Style { plain, bold, dim, good, caution, bad };
Style style_of(Verdict verdict);
Style style_of(Severity severity);

struct Span {
  // NOLINTBEGIN(google-explicit-constructor): rows are written as lists of strings
  Span(std::string content, Style look = Style::plain) : text(std::move(content)), style(look) {}
  Span(const char* content, Style look = Style::plain) : text(content), style(look) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text;
  Style style;
};

inline Span span_of(Verdict verdict) { return {name_of(verdict), style_of(verdict)}; }

// Text for a terminal. Everything that is put on it is escaped, so names from binaries stay text.
class Page {
 public:
  explicit Page(bool colour) : colour_(colour) {}

  void line(std::initializer_list<Span> spans);
  void line(std::string_view text = {});
  // One blank line, unless the page is empty or already ends in one.
  void gap();
  // Columns as wide as their widest cell. Those marked 'r' in `alignment` are set to the right.
  void table(const std::vector<std::vector<Span>>& rows, std::string_view alignment = {},
             size_t indent = 2);
  void append(const Page& other) { text_ += other.text_; }

  bool colour() const { return colour_; }
  const std::string& text() const { return text_; }

 private:
  void put(const Span& span);

  bool colour_;
  std::string text_;
};

// A heading row for Page::table.
std::vector<Span> heading(std::initializer_list<const char*> titles);

// A finding with its evidence, kernels and error. `place` is the file that it is about, if any.
void write_finding(Page& page, const Finding& finding, std::string_view place = {});
// Numbered, cheapest first, each once.
void write_remedies(Page& page, std::vector<Remedy> remedies, size_t most = 6,
                    const char* title = nullptr);
void write_remedies_in_order(Page& page, std::vector<Remedy> remedies, size_t most = 6,
                             const char* title = nullptr);

// "sm_75, sm_80"
void write_toolkit_line(Page& page, const std::optional<Version>& toolkit, const Setting& setting,
                        const std::string& indent = "");
std::string list_capabilities(const std::vector<Capability>& capabilities);

}  // namespace cuvet::report
