#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/base/error_class.h"

namespace osmia::engine {

/// A range of bytes in the text of a statement.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;
};

template <typename Format>
fmt::string_view textOfFormat(const Format& format) {
#if FMT_VERSION >= 100000
  return format.get();
#else
  return format;
#endif
}

/// The format of a message, checked as it is compiled, and the source file that it stands in.
template <typename... Args>
struct PlacedFormat {
  consteval PlacedFormat(const char* format, const char* file = __builtin_FILE()) : text(format), sourceFile(file) {}
  /// For a function that passes its own format on.
  PlacedFormat(fmt::format_string<Args...> format, const char* file = __builtin_FILE())
      : text(format), sourceFile(file) {}

  fmt::format_string<Args...> text;
  const char* sourceFile;
};

/// Ends a statement. It says what is wrong and, where it can, where and what to try. A row that merely gives NULL
/// never throws. An error that a program may want to tell from others names its class; the rest get their area's.
class SqlError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit SqlError(PlacedFormat<std::type_identity_t<Args>...> format, Args&&... args)
      : std::runtime_error(fmt::vformat(textOfFormat(format.text), fmt::make_format_args(args...))),
        sourceFile_(format.sourceFile) {}

  template <typename... Args>
  SqlError(Span span, PlacedFormat<std::type_identity_t<Args>...> format, Args&&... args)
      : std::runtime_error(fmt::vformat(textOfFormat(format.text), fmt::make_format_args(args...))),
        sourceFile_(format.sourceFile),
        span_(span) {}

  template <typename... Args>
  SqlError(ErrorClass errorClass, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::vformat(textOfFormat(format), fmt::make_format_args(args...))),
        namedClass_(errorClass) {}

  template <typename... Args>
  SqlError(ErrorClass errorClass, Span span, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::vformat(textOfFormat(format), fmt::make_format_args(args...))),
        namedClass_(errorClass),
        span_(span) {}

  /// For an error that retells another with more context: takes over its class, if it named one.
  SqlError causedBy(const SqlError& cause) const;

  /// Adds a sentence that tells the user what to try.
  SqlError withHint(std::string hint) const;

  /// Adds "Did you mean ...?" if one of the candidates is a likely spelling of `name`.
  SqlError suggestClosest(std::string_view name, const std::vector<std::string>& candidates) const;

  /// Gives the error a place, unless it has one.
  void locate(Span span) { span_ = span_.value_or(span); }

  ErrorClass errorClass() const;
  const std::optional<Span>& span() const { return span_; }
  const std::string& hint() const { return hint_; }

 private:
  std::optional<ErrorClass> namedClass_;
  const char* sourceFile_ = "";  ///< Decides the class if none is named.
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
