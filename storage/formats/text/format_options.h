#pragma once

#include <optional>

#include "storage/formats/file_format.h"
#include "storage/formats/text/text_chunk.h"

namespace osmia::engine {

/// Reads a format's options by their documented names, in any letter case. A bad value is an error that names both.
/// The values that Osmia does not honour have been refused before, by the table of known settings.
class FormatOptions {
 public:
  explicit FormatOptions(const FormatSpec& spec) : spec_(spec) {}

  std::optional<std::string> text(std::string_view name) const;
  bool flag(std::string_view name, bool otherwise) const;
  size_t count(std::string_view name) const;
  /// One ASCII character, or nothing if the option is empty or NUL.
  std::optional<char> character(std::string_view name, std::optional<char> otherwise) const;

  /// Text that is not empty. As in Spark, a backslash and a `t` are a tab, and so on.
  std::string separator(std::string_view name, std::string_view otherwise) const;

  /// For Spark's sources: `encoding`, `skipRows` and `lineSep`.
  LineOptions sourceLines() const;
  /// For Hive's SerDes: `serialization.encoding`, `line.delim` and the header and footer counts.
  LineOptions serDeLines() const;
  /// How to compress what is written, for codecNamed: `compression`, or else what the session asks of Hive's SerDes
  /// or of Spark's sources.
  std::string codecName(const StatementContext& context) const;

 private:
  [[noreturn]] void reject(std::string_view name, std::string_view expected) const;

  const FormatSpec& spec_;
};

}  // namespace osmia::engine
