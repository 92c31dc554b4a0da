#include "storage/mysql/connection_zone.h"

#include "core/base/ascii.h"
#include "storage/mysql/mysql_text.h"

namespace osmia::engine {
namespace {

bool isRegion(std::string_view zoneName) { return zoneName.find('/') != std::string_view::npos; }

TimeZone zoneOfServer(MysqlConnection& connection) {
  connection.execute("SELECT IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)");
  std::string name;
  while (connection.nextRow()) name = connection.cell(0).value_or("");
  // Any other name is an abbreviation, and CST may be China's time or Chicago's.
  const bool isClear = isRegion(name) || name.starts_with('+') || name.starts_with('-') || name == "UTC";
  if (const std::optional<TimeZone> zone = isClear ? TimeZone::find(name) : std::nullopt) return *zone;
  throw SqlError("MySQL gives its time zone as `{}`, which may mean several", name)
      .withHint("Name the zone in the jdbc option connectionTimeZone, as in Asia/Shanghai.");
}

/// A server knows names only if its time zone tables are filled, so a zone that is a plain offset is given as that.
std::string nameForServer(const TimeZone& zone) {
  constexpr int64_t kMicrosecondsPerMinute = 60'000'000;
  const std::string name = zone.name();
  const bool isOffset = name == "Z" || name.starts_with('+') || name.starts_with('-') || name.starts_with("UT") ||
                        name.starts_with("GMT") || name.starts_with("Etc/");
  if (!isOffset) return name;
  const int64_t minutes = zone.toWallClock(0) / kMicrosecondsPerMinute;
  return fmt::format("{}{:02}:{:02}", minutes < 0 ? '-' : '+', std::abs(minutes) / 60, std::abs(minutes) % 60);
}

}  // namespace

TimeZone agreeOnZone(MysqlConnection& connection, const ConnectionZone& choice, const TimeZone& local) {
  if (equalsIgnoreCase(choice.name, "SERVER")) return choice.preservesInstants ? zoneOfServer(connection) : local;
  const bool isLocal = choice.name.empty() || equalsIgnoreCase(choice.name, "LOCAL");
  const std::optional<TimeZone> zone = isLocal ? local : TimeZone::find(choice.name);
  if (!zone) {
    throw SqlError("the jdbc option `connectionTimeZone` or `serverTimezone` names no time zone")
        .withHint("Write it as Asia/Shanghai, UTC, GMT%2B8, LOCAL or SERVER.");
  }
  if (choice.isForcedOnServer) connection.execute("SET SESSION time_zone = " + mysqlString(nameForServer(*zone)));
  return choice.preservesInstants ? *zone : local;
}

}  // namespace osmia::engine
