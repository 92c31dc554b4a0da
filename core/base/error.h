#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace osmia::engine {

/// A range of bytes in the text of a statement.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;
};

/// Ends a statement. It says what is wrong and, where it can, where and what to try. A row that merely gives NULL
/// never throws.
class SqlError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit SqlError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::vformat(format, fmt::make_format_args(args...))) {}

  template <typename... Args>
  SqlError(Span span, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::vformat(format, fmt::make_format_args(args...))), span_(span) {}

  /// Adds a sentence that tells the user what to try.
  SqlError withHint(std::string hint) const;

  /// Adds "Did you mean ...?" if one of the candidates is a likely spelling of `name`.
  SqlError suggestClosest(std::string_view name, const std::vector<std::string>& candidates) const;

  /// Gives the error a place, unless it has one.
  void locate(Span span) { span_ = span_.value_or(span); }

  const std::optional<Span>& span() const { return span_; }
  const std::string& hint() const { return hint_; }

 private:
  std::optional<Span> span_;
  std::string hint_;
};

/// Thrown by the first check after a statement is cancelled.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("the statement was cancelled") {}
};

/// Runs `action`, and places any error that has no place yet at `span`.
template <typename Action>
decltype(auto) locatingErrorsAt(Span span, Action&& action) {
  try {
    return action();
  } catch (SqlError& error) {
    error.locate(span);
    throw;
  }
}

}  // namespace osmia::engine
