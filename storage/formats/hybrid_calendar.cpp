#include "storage/formats/hybrid_calendar.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/base/check.h"
#include "core/base/error.h"
#include "core/text/format_value.h"
#include "core/time/calendar.h"

namespace osmia::engine {
namespace {

/// From this day on, the two calendars agree.
constexpr int32_t kFirstCommonDay = daysFromCivil({1582, 10, 15});

constexpr int32_t kFirstSkippedDay = daysFromCivil({1582, 10, 5});

// Years are counted from March here. That puts the leap day last, so a day's number within its year is the same in
// both calendars, and they differ only in when the year starts.
constexpr int64_t kJulianMarchOfYear0 = -719'470;
constexpr int64_t kDaysInFourJulianYears = 4 * 365 + 1;

int64_t julianMarchOf(int32_t year) { return kJulianMarchOfYear0 + floorDivide(year * kDaysInFourJulianYears, 4); }
int64_t gregorianMarchOf(int32_t year) { return daysFromCivil({year, 3, 1}); }

/// Of a reading that occurs twice, Spark's rebasing takes the second occurrence.
int64_t laterInstantOf(int64_t wallClock, const TimeZone& zone) {
  const int64_t earlier = zone.toInstant(wallClock);
  const int64_t nextDay = earlier + kMicrosPerDay;
  const int64_t later = wallClock - (zone.toWallClock(nextDay) - nextDay);
  return zone.toWallClock(later) == wallClock ? later : earlier;
}

/// Replaces each value below `firstCommon` with `convert(value, row)`. Most vectors have none, and are not copied.
template <typename T, typename Convert>
VectorPtr convertOldValues(const VectorPtr& values, T firstCommon, const Convert& convert) {
  const size_t count = values->size();
  const T* in = values->values<T>();
  T least = firstCommon;
  for (size_t row = 0; row < count; ++row) least = std::min(least, in[row]);
  if (least == firstCommon) return values;

  Buffer converted = Buffer::of<T>(count);
  T* out = converted.data<T>();
  for (size_t row = 0; row < count; ++row) {
    const bool isOld = in[row] < firstCommon && !values->isNull(row);
    out[row] = isOld ? convert(in[row], row) : in[row];
  }
  return Vector::flat(values->type(), count, std::move(converted), values->nullBuffer());
}

/// Throws `errorAt(row)` for an old value if the mode is Exception, or if its conversion gives nothing.
template <typename ConvertDate, typename ConvertTimestamp, typename ErrorAt>
VectorPtr rebaseVector(const VectorPtr& values, const Rebase& rebase, const ConvertDate& convertDate,
                       const ConvertTimestamp& convertTimestamp, const ErrorAt& errorAt) {
  if (rebase.mode == RebaseMode::Corrected) return values;
  const auto checked = [&]<typename T>(std::optional<T> converted, size_t row) {
    if (!converted || rebase.mode == RebaseMode::Exception) throw errorAt(row);
    return *converted;
  };
  if (values->type().is(TypeKind::Date)) {
    return convertOldValues(values, kFirstCommonDay, [&](int32_t days, size_t row) {
      return checked(std::optional<int32_t>(convertDate(days)), row);
    });
  }
  OSMIA_CHECK(values->type().is(TypeKind::Timestamp));
  return convertOldValues(values, kFirstCommonInstant, [&](int64_t instant, size_t row) {
    return checked(std::optional<int64_t>(convertTimestamp(instant, rebase.zone)), row);
  });
}

std::string_view describeOldValue(const Type& type) {
  return type.is(TypeKind::Date) ? "a date before 1582-10-15" : "a timestamp before 1900";
}

SqlError withChoiceOfModes(const SqlError& error, std::string_view setting) {
  return error.withHint(fmt::format(
      "Set {} to LEGACY for the calendar of Hive and Spark 2, or to CORRECTED for that of other programs.", setting));
}

}  // namespace

/// The smaller of the offsets in January and July, in a year past every change that a zone has announced.
int64_t standardOffsetOf(const TimeZone& zone) {
  constexpr int64_t kJanuary = daysFromCivil({2100, 1, 15}) * kMicrosPerDay;
  constexpr int64_t kJuly = daysFromCivil({2100, 7, 15}) * kMicrosPerDay;
  return std::min(zone.toWallClock(kJanuary) - kJanuary, zone.toWallClock(kJuly) - kJuly);
}

int32_t dateFromHybrid(int32_t days) {
  if (days >= kFirstCommonDay) return days;
  const auto year = static_cast<int32_t>(floorDivide(4 * (days - kJulianMarchOfYear0) + 3, kDaysInFourJulianYears));
  return static_cast<int32_t>(gregorianMarchOf(year) + days - julianMarchOf(year));
}

std::optional<int32_t> dateToHybrid(int32_t days) {
  if (days >= kFirstCommonDay) return days;
  if (days >= kFirstSkippedDay) return std::nullopt;
  const CivilDate date = civilFromDays(days);
  const int32_t year = date.month <= 2 ? date.year - 1 : date.year;
  const int64_t hybrid = julianMarchOf(year) + days - gregorianMarchOf(year);
  if (hybrid < INT32_MIN) return std::nullopt;
  return static_cast<int32_t>(hybrid);
}

int64_t timestampFromHybrid(int64_t instant, const TimeZone& zone) {
  if (instant >= kFirstCommonInstant) return instant;
  const int64_t wallClock = instant + standardOffsetOf(zone);
  return laterInstantOf(dateFromHybrid(dayOf(wallClock)) * kMicrosPerDay + timeOfDay(wallClock), zone);
}

std::optional<int64_t> timestampToHybrid(int64_t instant, const TimeZone& zone) {
  if (instant >= kFirstCommonInstant) return instant;
  const int64_t wallClock = zone.toWallClock(instant);
  const std::optional<int32_t> day = dateToHybrid(dayOf(wallClock));
  if (!day) return std::nullopt;
  const int64_t hybrid = *day * kMicrosPerDay + timeOfDay(wallClock) - standardOffsetOf(zone);
  // Where the offset changes at the start of 1900, some readings have no hybrid instant.
  if (zone.toWallClock(timestampFromHybrid(hybrid, zone)) != wallClock) return std::nullopt;
  return hybrid;
}

TimeZone hybridZoneNamed(std::string_view name) {
  if (name.starts_with('+') || name.starts_with('-') || name.starts_with("UT")) return {};
  return TimeZone::find(name).value_or(TimeZone());
}

RebaseMode rebaseModeNamed(std::string_view name) {
  if (equalsIgnoreCase(name, "LEGACY")) return RebaseMode::Legacy;
  if (equalsIgnoreCase(name, "EXCEPTION")) return RebaseMode::Exception;
  OSMIA_CHECK(equalsIgnoreCase(name, "CORRECTED"));
  return RebaseMode::Corrected;
}

VectorPtr Rebase::fromFile(const VectorPtr& values) const {
  return rebaseVector(values, *this, dateFromHybrid, timestampFromHybrid, [&](size_t) {
    return withChoiceOfModes(
        SqlError("it holds {}, and does not say in which calendar", describeOldValue(values->type())), setting);
  });
}

VectorPtr Rebase::toFile(const VectorPtr& values) const {
  return rebaseVector(values, *this, dateToHybrid, timestampToHybrid, [&](size_t row) {
    if (mode == RebaseMode::Exception) {
      return withChoiceOfModes(SqlError("it holds {}, and no calendar is chosen", describeOldValue(values->type())),
                               setting);
    }
    std::string text;
    formatValue(text, *values, row, TextStyle::Hive, zone);
    return SqlError("the calendar of Hive and Spark 2 has no {}", text)
        .withHint(fmt::format("Set {} to CORRECTED, if they need not read the file.", setting));
  });
}

}  // namespace osmia::engine
