#include "storage/formats/parquet/options.h"

#include <algorithm>

#include "core/settings/known_settings.h"
#include "storage/formats/given_options.h"

namespace osmia::engine::parquet {
namespace {

constexpr Compression kCompressions[] = {
    {"snappy", PageCodec::Snappy, ".snappy.parquet"}, {"zstd", PageCodec::Zstd, ".zstd.parquet"},
    {"gzip", PageCodec::Gzip, ".gz.parquet"},         {"lz4", PageCodec::Lz4, ".lz4raw.parquet"},
    {"lz4_raw", PageCodec::Lz4, ".lz4raw.parquet"},   {"none", PageCodec::None, ".parquet"},
    {"uncompressed", PageCodec::None, ".parquet"},    {"brotli", PageCodec::Brotli, ".br.parquet"},
    {"lzo", PageCodec::Lzo, ".lzo.parquet"},
};

constexpr std::string_view kDatetimeModeInRead = "spark.sql.parquet.datetimeRebaseModeInRead";
constexpr std::string_view kInt96ModeInRead = "spark.sql.parquet.int96RebaseModeInRead";
constexpr std::string_view kDatetimeModeInWrite = "spark.sql.parquet.datetimeRebaseModeInWrite";
constexpr std::string_view kInt96ModeInWrite = "spark.sql.parquet.int96RebaseModeInWrite";

/// Until Spark 3.2, these settings had `legacy.` in their names.
Given givenRebaseMode(const StatementContext& context, std::string_view key) {
  const std::string oldKey = std::string(key).insert(key.find("parquet."), "legacy.");
  return firstGiven({givenSetting(context, key), givenSetting(context, oldKey)});
}

/// Hive's settings say whether dates are proleptic, that is, Gregorian throughout.
Given givenHiveDateMode(const StatementContext& context, std::string_view key) {
  if (!context.setting(key)) return std::nullopt;
  return context.isOn(key) ? "corrected" : "legacy";
}

RebaseMode modeOf(const Given& given, RebaseMode byDefault) { return given ? rebaseModeNamed(*given) : byDefault; }

TimeRules timeRulesOf(const FormatSpec& spec, const StatementContext& context, RebaseMode unlessChosen) {
  // With this setting off Spark leaves a Hive table to Hive's reader, which has other defaults.
  const bool readsAsHive = !spec.isSparkSource && !context.isOn("spark.sql.hive.convertMetastoreParquet");
  const RebaseMode byDefault = readsAsHive ? RebaseMode::Legacy : unlessChosen;
  const Given datetimeMode =
      firstGiven({givenOption(spec, "datetimerebasemode"), givenRebaseMode(context, kDatetimeModeInRead)});
  const Given dateMode =
      firstGiven({datetimeMode, givenHiveDateMode(context, "hive.parquet.date.proleptic.gregorian.default")});
  const Given int96Mode =
      firstGiven({givenOption(spec, "int96rebasemode"), givenRebaseMode(context, kInt96ModeInRead)});
  const Given int96IsWallClock = firstGiven({givenSetting(context, "spark.sql.parquet.int96TimestampConversion"),
                                             givenSetting(context, "hive.parquet.timestamp.skip.conversion")});
  // For a file that names no zone, Spark takes the machine's and not the session's.
  const TimeZone zone = TimeZone::local();
  return {.dates = {modeOf(dateMode, byDefault), zone, kDatetimeModeInRead},
          .int64Timestamps = {modeOf(datetimeMode, RebaseMode::Corrected), zone, kDatetimeModeInRead},
          .int96Timestamps = {modeOf(int96Mode, byDefault), zone, kInt96ModeInRead},
          .int96IsWallClock = int96IsWallClock ? int96IsWallClock == "true" : readsAsHive,
          .sessionZone = context.timeZone()};
}

Layout layoutOf(const FormatSpec& spec, const StatementContext& context) {
  using enum Layout::Timestamps;
  const bool isLegacy = !spec.isSparkSource || context.isOn("spark.sql.parquet.writeLegacyFormat");
  const Given timestamps = givenSetting(context, "spark.sql.parquet.outputTimestampType");
  if (!timestamps) return {isLegacy, isLegacy ? Int96 : Micros};
  if (timestamps == "int96") return {isLegacy, Int96};
  return {isLegacy, timestamps == "timestamp_millis" ? Millis : Micros};
}

}  // namespace

ReadOptions::ReadOptions(const FormatSpec& spec, const StatementContext& context)
    : mergesSchemas(firstGiven({givenOption(spec, "mergeschema"),
                                givenSetting(context, "spark.sql.parquet.mergeSchema")}) == "true"),
      matchesByPosition(!spec.isSparkSource && givenProperty(spec, context, "parquet.column.index.access") == "true"),
      verifiesChecksums(givenProperty(spec, context, "parquet.page.verify-checksum.enabled") != "false"),
      readsBinaryAsString(context.isOn("spark.sql.parquet.binaryAsString")),
      readsNanosAsIntegers(context.isOn("spark.sql.legacy.parquet.nanosAsLong")),
      readsWallClockAsUtc(!context.isOn("spark.sql.parquet.inferTimestampNTZ.enabled")),
      readsNullTypeAsStored(!context.isOn("spark.sql.parquet.reader.respectUnknownTypeAnnotation.enabled")),
      times(timeRulesOf(spec, context, RebaseMode::Corrected)),
      timesOfHiveFiles(timeRulesOf(spec, context, RebaseMode::Exception)) {}

std::string compressionNameOf(const FormatSpec& spec, const StatementContext& context) {
  return firstGiven({givenOption(spec, "compression"), givenOption(spec, "parquet.compression"),
                     givenSetting(context, "spark.sql.parquet.compression.codec"),
                     givenSetting(context, "parquet.compression")})
      .value_or("snappy");
}

const Compression& compressionNamed(std::string_view name) {
  const auto* found = std::ranges::find(kCompressions, name, &Compression::name);
  if (found != std::end(kCompressions)) return *found;
  throw SqlError(ErrorClass::InvalidOptions, "Parquet cannot be written with the compression `{}`", name)
      .withHint("Use snappy, zstd, gzip, lz4, brotli, lzo or none.");
}

WriteOptions::WriteOptions(const FormatSpec& spec, const StatementContext& context)
    : codec(compressionNamed(compressionNameOf(spec, context)).codec), layout(layoutOf(spec, context)) {
  // Spark and Hive hand these to parquet-java as settings. They do not keep a table from being read.
  for (const auto& [key, value] : spec.options) {
    if (key.starts_with("parquet.") && key != "parquet.compression") checkHonoured(SettingPlace::Session, key, value);
  }

  // Every Hive reads the hybrid calendar, and Spark does if the footer says so.
  const bool isForHive = layout.isLegacy && layout.timestamps == Layout::Timestamps::Int96;
  const RebaseMode byDefault = isForHive ? RebaseMode::Legacy : RebaseMode::Corrected;
  const Given datetimeMode = firstGiven({givenRebaseMode(context, kDatetimeModeInWrite),
                                         givenHiveDateMode(context, "hive.parquet.date.proleptic.gregorian")});
  const std::string sessionZone = context.timeZone().name();
  if (TimeZone::find(sessionZone)) zoneName = sessionZone;
  const TimeZone zone = hybridZoneNamed(sessionZone);
  datetimes = {modeOf(datetimeMode, byDefault), zone, kDatetimeModeInWrite};
  int96Timestamps = {modeOf(givenRebaseMode(context, kInt96ModeInWrite), byDefault), zone, kInt96ModeInWrite};
}

}  // namespace osmia::engine::parquet
