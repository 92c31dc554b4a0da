#include "storage/formats/avro/calendars.h"

#include "core/base/ascii.h"

namespace osmia::engine::avro {
namespace {

constexpr const char* kSparkVersion = "org.apache.spark.version";
constexpr const char* kSparkZone = "org.apache.spark.timeZone";
/// It counts by being there, and has no value.
constexpr const char* kSparkHybrid = "org.apache.spark.legacyDateTime";

constexpr const char* kHiveZone = "writer.time.zone";
constexpr const char* kHiveProleptic = "writer.proleptic";
constexpr const char* kHiveOldZoneRules = "writer.zone.conversion.legacy";

RebaseMode legacyIf(bool isHybrid) { return isHybrid ? RebaseMode::Legacy : RebaseMode::Corrected; }

}  // namespace

TimeRules timeRulesOfFile(const Metadata& metadata, TimeRules rules) {
  const auto valueOf = [&](const char* key) {
    return metadata.contains(key) ? std::optional(metadata.at(key)) : std::nullopt;
  };
  Rebase& rebase = rules.rebase;
  if (const auto version = valueOf(kSparkVersion)) {
    rebase.mode = legacyIf(*version < "3.0.0" || metadata.contains(kSparkHybrid));
    if (const auto zone = valueOf(kSparkZone)) rebase.zone = hybridZoneNamed(*zone);
    return rules;
  }
  if (const auto isProleptic = valueOf(kHiveProleptic)) rebase.mode = legacyIf(!equalsIgnoreCase(*isProleptic, "true"));
  if (const auto zone = valueOf(kHiveZone)) {
    // Unless it keeps to the old rules, Hive turns a time into UTC as SQL does, and so only the day needs rebasing.
    const bool hasOldZoneRules = equalsIgnoreCase(valueOf(kHiveOldZoneRules).value_or(""), "true");
    rebase.zone = hasOldZoneRules ? hybridZoneNamed(*zone) : TimeZone();
  }
  return rules;
}

void addCalendarKeys(Metadata& metadata, const TimeRules& rules) {
  const bool isHybrid = rules.rebase.mode == RebaseMode::Legacy;
  const std::string zone = rules.sessionZone.name();
  const bool isZoneNamed = TimeZone::find(zone).has_value();

  // Spark heeds its other keys only beside a version. This is the one whose conventions the file follows.
  metadata[kSparkVersion] = "4.1.0";
  if (isHybrid) metadata[kSparkHybrid] = "";
  if (isHybrid) metadata[kSparkZone] = isZoneNamed ? zone : "UTC";

  metadata[kHiveProleptic] = isHybrid ? "false" : "true";
  metadata[kHiveOldZoneRules] = isHybrid ? "true" : "false";
  if (isZoneNamed) metadata[kHiveZone] = zone;
}

}  // namespace osmia::engine::avro
