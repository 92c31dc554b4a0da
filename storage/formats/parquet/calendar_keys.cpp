#include "storage/formats/parquet/calendar_keys.h"

#include "core/base/ascii.h"

namespace osmia::engine::parquet {
namespace {

constexpr const char* kSparkVersion = "org.apache.spark.version";
constexpr const char* kSparkZone = "org.apache.spark.timeZone";
/// These two count by being there, and have no value.
constexpr const char* kSparkHybridDatetimes = "org.apache.spark.legacyDateTime";
constexpr const char* kSparkHybridInt96 = "org.apache.spark.legacyINT96";

constexpr const char* kHiveSchemaName = "hive_schema";
constexpr const char* kHiveZone = "writer.time.zone";
constexpr const char* kHiveProlepticDates = "writer.date.proleptic";
constexpr const char* kHiveOldZoneRules = "writer.zone.conversion.legacy";

RebaseMode legacyIf(bool isHybrid) { return isHybrid ? RebaseMode::Legacy : RebaseMode::Corrected; }

void applySparkKeys(const FileMetadata& metadata, std::string_view version, TimeRules& rules) {
  rules.dates.mode = legacyIf(version < "3.0.0" || metadata.valueOf(kSparkHybridDatetimes));
  rules.int64Timestamps.mode = rules.dates.mode;
  rules.int96Timestamps.mode = legacyIf(version < "3.1.0" || metadata.valueOf(kSparkHybridInt96));
  if (const auto zone = metadata.valueOf(kSparkZone)) {
    rules.int64Timestamps.zone = rules.int96Timestamps.zone = hybridZoneNamed(*zone);
  }
}

void applyHiveKeys(const FileMetadata& metadata, TimeRules& rules) {
  if (const auto isProleptic = metadata.valueOf(kHiveProlepticDates)) {
    rules.dates.mode = legacyIf(!equalsIgnoreCase(*isProleptic, "true"));
  }
  const auto zone = metadata.valueOf(kHiveZone);
  if (!zone) return;
  // Hive's INT96 always has a hybrid day. Unless it keeps to the old rules, Hive turns a time into UTC by the same
  // rules as SQL, and so only the day in UTC needs rebasing.
  const bool hasOldZoneRules = equalsIgnoreCase(metadata.valueOf(kHiveOldZoneRules).value_or(""), "true");
  rules.int96Timestamps.mode = RebaseMode::Legacy;
  rules.int96Timestamps.zone = hasOldZoneRules ? hybridZoneNamed(*zone) : TimeZone();
}

}  // namespace

TimeRules timeRulesOfFile(const FileMetadata& metadata, const ReadOptions& options) {
  TimeRules rules = metadata.schema.front().name == kHiveSchemaName ? options.timesOfHiveFiles : options.times;
  if (const auto version = metadata.valueOf(kSparkVersion)) {
    applySparkKeys(metadata, *version, rules);
  } else {
    applyHiveKeys(metadata, rules);
  }
  if (metadata.createdBy.starts_with(kJavaWriter)) rules.int96IsWallClock = false;
  return rules;
}

void addCalendarKeys(FileMetadata& metadata, const WriteOptions& options) {
  const bool hasHybridDatetimes = options.datetimes.mode == RebaseMode::Legacy;
  const bool hasHybridInt96 = options.int96Timestamps.mode == RebaseMode::Legacy;
  auto& keys = metadata.keyValues;

  // Spark heeds its other keys only beside a version. This is the one whose conventions the file follows.
  keys[kSparkVersion] = "4.1.0";
  if (hasHybridDatetimes) keys[kSparkHybridDatetimes] = "";
  if (hasHybridInt96) keys[kSparkHybridInt96] = "";
  if (hasHybridDatetimes || hasHybridInt96) keys[kSparkZone] = options.zoneName.value_or("UTC");

  keys[kHiveProlepticDates] = hasHybridDatetimes ? "false" : "true";
  if (options.layout.timestamps != Layout::Timestamps::Int96) return;
  keys[kHiveOldZoneRules] = hasHybridInt96 ? "true" : "false";
  if (options.zoneName) keys[kHiveZone] = *options.zoneName;
}

}  // namespace osmia::engine::parquet
