#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

// The settings, options and properties that change answers or written files in Spark, Hive or Connector/J, with the
// values that Osmia honours. Any other value is an error. A key that is not listed only tunes a cluster, and is
// accepted in silence.

namespace osmia::engine {

/// Where a key is given.
enum class SettingPlace : uint8_t {
  Session,  ///< SET and --conf.
  Table,    ///< The properties or options of any table that has files.
  Avro,
  Csv,
  Json,
  Lines,
  Parquet,
  Orc,
  HiveText,
  JsonSerDe,
  OpenCsvSerDe,
  RegexSerDe,
  Jdbc,  ///< The options of a jdbc table, and the properties in its URL.
  S3,    ///< A session's settings that are checked only when a bucket is used.
  Hdfs,  ///< The same for a cluster.
  Metastore,
};

struct KnownSetting {
  /// Every value is honoured. The code that reads the key refuses one that makes no sense.
  static constexpr std::string_view kAnyValue = "*";
  /// The key is an error whatever its value.
  static constexpr std::string_view kNoValue = "";
  static constexpr std::string_view kTrueOrFalse = "true|false";

  SettingPlace place;
  /// Letter case does not matter. With a `*` at its end it stands for every key that starts so; the first row that
  /// fits a key counts.
  std::string_view key;
  /// The honoured values, between `|`. Letter case and spaces around a value do not matter.
  std::string_view honoured;
  /// What holds while a session's setting is not set. If this is empty, the first of the honoured values does.
  std::string_view byDefault = {};
  /// What to do about a value that is refused.
  std::string_view hint = {};

  std::string_view defaultValue() const;
};

std::span<const KnownSetting> knownSettings();

/// Null if the key changes no answer.
const KnownSetting* findKnownSetting(SettingPlace place, std::string_view key);

/// Whether it is a property or option of tables in any format.
bool isKnownOption(std::string_view key);

/// Throws an error that names the key if the value asks for behaviour that Osmia does not have.
void checkHonoured(SettingPlace place, std::string_view key, std::string_view value);
void checkHonoured(SettingPlace place, const std::map<std::string, std::string>& options);

}  // namespace osmia::engine
