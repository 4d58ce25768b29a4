#pragma once

#include <string_view>

namespace cuvet::fatbin {

// Splits PTX into words, strings and single marks, passing over comments. A word keeps its dots:
// "ld.param.u64", "%ctaid.x" and "8.3" are one token each. Tokens view the text.
class PtxLexer {
 public:
  explicit PtxLexer(std::string_view text) : text_(text) {}

  // Empty at the end.
  std::string_view next();
  std::string_view peek() const { return PtxLexer(*this).next(); }
  // After an opening brace or parenthesis: the text up to its partner, which is consumed.
  std::string_view enclosed(char open, char close);
  size_t position() const { return at_; }

 private:
  bool skip_comment();
  void skip_string();

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace cuvet::fatbin
