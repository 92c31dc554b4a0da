#pragma once

#include <map>

#include "core/json/json_tokens.h"
#include "core/time/date_pattern.h"

namespace osmia::engine {

/// What becomes of a record that is malformed, or has a value that does not fit its type.
enum class JsonMode : uint8_t { Permissive, DropMalformed, FailFast };

/// The options that Spark's JSON files, from_json, to_json and schema_of_json share, with their defaults.
struct JsonOptions {
  TimeZone zone;
  std::optional<DatePattern> datePattern;
  std::optional<DatePattern> timestampPattern;
  /// As Hive's JsonSerDe: keys match in any letter case, values convert as in a CAST, and timestamps have no zone.
  bool followsHive = false;

  // Reading.
  JsonSyntax syntax{.allowsControlCharacters = false, .allowsNonNumericNumbers = true};
  JsonMode mode = JsonMode::Permissive;
  /// A STRING field of this name receives the text of each bad record.
  std::string corruptRecordField = "_corrupt_record";
  /// Whether any other value read as a STRING stays as it was written, as in a file, or is made compact.
  bool keepsSourceText = false;

  // Inference.
  bool infersOnlyStrings = false;
  bool prefersDecimal = false;
  bool dropsAllNullFields = false;

  // Writing.
  bool omitsNullFields = true;
  bool isPretty = false;
};

/// Reads options by Spark's names, given in lower case, and ignores the rest. Throws for a bad value.
JsonOptions readJsonOptions(const std::map<std::string, std::string>& named, const TimeZone& sessionZone);

}  // namespace osmia::engine
