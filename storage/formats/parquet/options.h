#pragma once

#include "storage/formats/file_format.h"
#include "storage/formats/hybrid_calendar.h"
#include "storage/formats/parquet/metadata.h"

// What a table's options and the session's settings ask of Parquet. core/settings/parquet.inc lists their keys, and
// has refused the values that are not honoured.

namespace osmia::engine::parquet {

/// How the numbers in a file become dates and timestamps.
struct TimeRules {
  Rebase dates;
  Rebase int64Timestamps;
  Rebase int96Timestamps;
  /// Whether an INT96 is the reading of a wall clock, as Impala writes it, and not an instant.
  bool int96IsWallClock = false;
  /// The zone of such readings.
  TimeZone sessionZone;
};

struct ReadOptions {
  ReadOptions(const FormatSpec& spec, const StatementContext& context);

  bool mergesSchemas;
  bool matchesByPosition;
  bool verifiesChecksums;

  // These change the type of a leaf, in a file that does not have Spark's own schema.
  bool readsBinaryAsString;
  bool readsNanosAsIntegers;
  bool readsWallClockAsUtc;
  bool readsNullTypeAsStored;

  /// For a file whose footer does not say.
  TimeRules times;
  /// The same for a file with Hive's name for the schema. Hive 2 wrote such files in the hybrid calendar and others
  /// write them in the Gregorian, so an old value is an error until the user has chosen.
  TimeRules timesOfHiveFiles;
};

/// How SQL's types are stored.
struct Layout {
  enum class Timestamps : uint8_t { Micros, Millis, Int96 };

  /// As Hive and Spark 1.4 write: every DECIMAL in as few bytes as its precision needs, and their names within a list.
  bool isLegacy = false;
  Timestamps timestamps = Timestamps::Micros;
};

struct Compression {
  std::string_view name;
  PageCodec codec;
  std::string_view fileEnding;
};

/// In lower case, and not yet checked: a table that is only read may name any codec.
std::string compressionNameOf(const FormatSpec& spec, const StatementContext& context);
/// Throws if it cannot be written.
const Compression& compressionNamed(std::string_view name);

struct WriteOptions {
  /// Throws if an option asks for files that cannot be written.
  WriteOptions(const FormatSpec& spec, const StatementContext& context);

  PageCodec codec;
  Layout layout;
  /// For dates, and for timestamps of 64 bits.
  Rebase datetimes;
  Rebase int96Timestamps;
  /// The session's zone, unless it has no name that others would know.
  std::optional<std::string> zoneName;
};

}  // namespace osmia::engine::parquet
