#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/ascii.h"

namespace osmia::engine {

/// Drops the blanks and control characters at both ends, as Spark does before it reads a value.
constexpr std::string_view trimBlanks(std::string_view text) {
  const auto isBlank = [](char c) { return static_cast<uint8_t>(c) <= ' ' || c == '\x7f'; };
  while (!text.empty() && isBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && isBlank(text.back())) text.remove_suffix(1);
  return text;
}

/// Reads a short text from left to right. A step that fails consumes nothing.
class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool atEnd() const { return rest_.empty(); }
  /// 0 at the end.
  char peek() const { return rest_.empty() ? '\0' : rest_.front(); }
  void advance(size_t count) { rest_.remove_prefix(count); }

  bool skip(char expected) {
    if (rest_.empty() || rest_.front() != expected) return false;
    advance(1);
    return true;
  }

  bool skipIgnoringCase(std::string_view expected) {
    if (!equalsIgnoreCase(rest_.substr(0, expected.size()), expected)) return false;
    advance(expected.size());
    return true;
  }

  /// Skips an optional sign, and tells whether it was a minus.
  bool skipSign() { return !skip('+') && skip('-'); }

  template <typename Predicate>
  std::string_view takeWhile(Predicate accepts) {
    size_t count = 0;
    while (count < rest_.size() && accepts(rest_[count])) ++count;
    const std::string_view taken = rest_.substr(0, count);
    advance(count);
    return taken;
  }

  void skipSpaces() { takeWhile(isSpace); }

  /// Reads at least `fewest` and at most `most` digits, which is 18 or less.
  std::optional<int64_t> takeNumber(size_t fewest, size_t most) {
    int64_t value = 0;
    size_t count = 0;
    while (count < most && count < rest_.size() && isDigit(rest_[count])) value = value * 10 + (rest_[count++] - '0');
    if (count < fewest) return std::nullopt;
    advance(count);
    return value;
  }

  /// Reads any number of digits after a decimal point as millionths, dropping what is finer.
  int64_t takeMillionths() {
    const std::string_view digits = takeWhile(isDigit);
    int64_t value = 0;
    for (size_t i = 0; i < 6; ++i) value = value * 10 + (i < digits.size() ? digits[i] - '0' : 0);
    return value;
  }

 private:
  std::string_view rest_;
};

}  // namespace osmia::engine
