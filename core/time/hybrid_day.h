#pragma once

#include "core/time/calendar.h"

namespace osmia::engine {

/// A day of the calendar that Java's SimpleDateFormat uses: Julian up to 4 October 1582, and Gregorian from the next
/// day, which is 15 October. Weeks start on Sunday, and week 1 holds the first day of its year or month.
///
/// Spark carries a date into this calendar by its year, month and day, so an old date has another weekday in a pattern
/// than in dayofweek().
class HybridDay {
 public:
  /// `number` counts the days since 1970-01-01.
  explicit HybridDay(int64_t number)
      : number_(number), date_(number >= kReform ? civilFromDays(number) : julianDate(number)) {}

  /// The day with the date that a DATE prints as, or the first Gregorian day for the ten that the reform skipped.
  static HybridDay ofProleptic(int64_t days) {
    return HybridDay(days >= kReform ? days : std::min(numberOf(civilFromDays(days)), kReform));
  }

  /// A day past the end of its month runs on into the next.
  static int64_t numberOf(CivilDate date) {
    const int64_t gregorian = daysFromCivil(date);
    return gregorian >= kReform ? gregorian : julianNumber(date);
  }

  /// The DATE that prints as this day's date. A leap day that only the Julian calendar has becomes 1 March.
  int64_t proleptic() const { return number_ >= kReform ? number_ : daysFromCivil(date_); }

  const CivilDate& date() const { return date_; }
  /// 0 for Monday to 6 for Sunday.
  int32_t weekday() const { return weekdayOf(number_); }
  int32_t dayOfYear() const { return daysSince({.year = date_.year}) + 1; }
  /// 2 for the second Tuesday of a month.
  int32_t weekdayOfMonth() const { return daysSince({date_.year, date_.month}) / kDaysPerWeek + 1; }
  int32_t weekOfMonth() const { return (daysSince({date_.year, date_.month}) + daysToSaturday()) / kDaysPerWeek + 1; }
  /// A week belongs to the year that it ends in.
  int32_t weekYear() const { return saturday().date_.year; }
  int32_t weekOfYear() const { return (saturday().dayOfYear() - 1) / kDaysPerWeek + 1; }

 private:
  static constexpr int64_t kReform = daysFromCivil({1582, 10, 15});
  /// As in calendar.h, years count from March. This is the number of 1 March of the Julian year 0.
  static constexpr int64_t kJulianOrigin = -719'470;
  static constexpr int64_t kDaysInFourYears = 1461;

  static int64_t julianNumber(CivilDate date) {
    const bool early = date.month <= 2;
    const int64_t year = date.year - (early ? 1 : 0);
    const int32_t month = date.month + (early ? 9 : -3);
    return kJulianOrigin + floorDivide(year * kDaysInFourYears, 4) + (153 * month + 2) / 5 + date.day - 1;
  }

  static CivilDate julianDate(int64_t number) {
    const int64_t quarterDays = 4 * (number - kJulianOrigin) + 3;
    const auto ofYear = static_cast<int32_t>(floorModulo(quarterDays, kDaysInFourYears) / 4);
    const int32_t month = (5 * ofYear + 2) / 153;
    const bool early = month >= 10;
    return {.year = static_cast<int32_t>(floorDivide(quarterDays, kDaysInFourYears)) + (early ? 1 : 0),
            .month = month + (early ? -9 : 3),
            .day = ofYear - (153 * month + 2) / 5 + 1};
  }

  int32_t daysSince(CivilDate date) const { return static_cast<int32_t>(number_ - numberOf(date)); }
  int32_t daysToSaturday() const { return 6 - weekdayOf(number_ + 1); }
  HybridDay saturday() const { return HybridDay(number_ + daysToSaturday()); }

  int64_t number_;
  CivilDate date_;
};

}  // namespace osmia::engine
