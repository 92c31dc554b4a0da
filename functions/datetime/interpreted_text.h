#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace osmia::engine {

/// What a text argument means, such as a pattern, a unit or a zone. Such an argument seldom changes from row to row,
/// so a kernel keeps one of these and interprets it again only when it does.
template <typename Meaning>
class InterpretedText {
 public:
  explicit InterpretedText(Meaning (*interpret)(std::string_view)) : interpret_(interpret) {}

  Meaning& of(std::string_view text) {
    if (!meaning_ || text != text_) {
      meaning_.emplace(interpret_(text));
      text_ = text;
    }
    return *meaning_;
  }

 private:
  Meaning (*interpret_)(std::string_view);
  std::string text_;
  std::optional<Meaning> meaning_;
};

}  // namespace osmia::engine
