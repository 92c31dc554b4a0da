#pragma once

#include "core/base/error.h"
#include "parser/mysql_dump.h"
#include "parser/mysql_dump_charset.h"

namespace osmia::engine {

/// What a column's type says about the strings in it. It is unknown in a dump made with --no-create-info.
enum class DumpedColumn : uint8_t { Unknown, Text, Bytes, Instant };

/// Spells the values of a dump as Spark SQL, by what the dump has declared so far. Its errors have no place.
class DumpValues {
 public:
  DumpValues(std::string_view script, const DumpSettings& settings, bool isSessionInUtc);

  /// Takes note of a statement such as `SET NAMES gbk` or `SET TIME_ZONE='+00:00'`, and passes over any other.
  void noteSetting(std::string_view statement);

  const DumpCharset& charset() const { return charset_; }
  /// Throws if the bytes are not valid in that character set.
  std::string decode(std::string_view bytes) const;

  /// `literal` has its quotes.
  void appendString(std::string& out, std::string_view literal, DumpedColumn column) const;
  /// For the digits in `b'101'`.
  static void appendBits(std::string& out, std::string_view digits);
  static void appendNumber(std::string& out, std::string_view number);

 private:
  void noteCharset(std::string_view name);
  bool isText(std::string_view bytes, DumpedColumn column) const;
  /// What to append to a TIMESTAMP's text.
  std::string zoneOfInstants() const;
  void refuseTimeOfUnknownKind(std::string_view text) const;

  const DumpSettings& settings_;
  bool isSessionInUtc_;
  bool isAllUtf8_;
  DumpCharset charset_;
  /// Whether the dump has named its character set. All do but those made with --compact, which name no zone either.
  bool hasHeader_ = false;
  /// Whether it is MySQL 8's or later, and so has `_binary` before every BLOB.
  bool marksBytes_ = false;
  /// The offset that the dump has named, as in `+00:00`.
  std::string zone_;
};

}  // namespace osmia::engine
