#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

// The Gregorian calendar, extended backwards through a year 0, as Spark has it. Days count from 1970-01-01.

namespace osmia::engine {

inline constexpr int64_t kMicrosPerMilli = 1000;
inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;
inline constexpr int kMonthsPerYear = 12;
inline constexpr int kDaysPerWeek = 7;

inline constexpr std::array<std::string_view, kMonthsPerYear> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, kDaysPerWeek> kWeekdayNames = {
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};

/// Division by a positive number that rounds down, so times before 1970 fall in the right unit.
constexpr int64_t floorDivide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t floorModulo(int64_t value, int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

struct CivilDate {
  int32_t year = 1970;
  int32_t month = 1;
  int32_t day = 1;
};

constexpr bool isLeapYear(int32_t year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

constexpr int32_t daysInMonth(int32_t year, int32_t month) {
  if (month == 2) return isLeapYear(year) ? 29 : 28;
  return 30 + (month + month / 8) % 2;
}

constexpr bool isValidDate(CivilDate date) {
  return date.month >= 1 && date.month <= kMonthsPerYear && date.day >= 1 &&
         (date.day <= 28 || date.day <= daysInMonth(date.year, date.month));
}

/// Both conversions count years from March, which puts the leap day last, and from an origin so many 400-year cycles
/// back that they need only unsigned division.
namespace march_years {
inline constexpr int64_t kDaysPerCycle = 146'097;
inline constexpr int64_t kCyclesBack = 6'000'000;
inline constexpr int64_t kYearsBack = 400 * kCyclesBack;
inline constexpr int64_t kDaysBack = kDaysPerCycle * kCyclesBack + 719'468;  // Year 0's March 1st to 1970.
}  // namespace march_years

/// The month must be 1 to 12; a day outside it runs on into its neighbours.
constexpr int64_t daysFromCivil(CivilDate date) {
  const bool early = date.month <= 2;
  const uint64_t year = date.year + march_years::kYearsBack - (early ? 1 : 0);
  const uint32_t month = date.month + (early ? 9 : -3);
  const uint64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
  return static_cast<int64_t>(days) + date.day - 1 - march_years::kDaysBack;
}

constexpr CivilDate civilFromDays(int64_t days) {
  const uint64_t quarterDays = 4 * static_cast<uint64_t>(days + march_years::kDaysBack) + 3;
  const auto century = static_cast<int64_t>(quarterDays / march_years::kDaysPerCycle);
  const uint32_t ofCentury = static_cast<uint32_t>(quarterDays % march_years::kDaysPerCycle) | 3;
  const uint32_t ofYear = ofCentury % 1461 / 4;
  const uint32_t month = (5 * ofYear + 2) / 153;
  const bool early = month >= 10;
  return {.year = static_cast<int32_t>(100 * century + ofCentury / 1461 - march_years::kYearsBack + (early ? 1 : 0)),
          .month = static_cast<int32_t>(month) + (early ? -9 : 3),
          .day = static_cast<int32_t>(ofYear - (153 * month + 2) / 5 + 1)};
}

/// The day that a wall-clock reading, in microseconds, falls on.
constexpr int32_t dayOf(int64_t wallClock) { return static_cast<int32_t>(floorDivide(wallClock, kMicrosPerDay)); }
constexpr int64_t timeOfDay(int64_t wallClock) { return floorModulo(wallClock, kMicrosPerDay); }

/// 0 for Monday to 6 for Sunday.
constexpr int32_t weekdayOf(int64_t days) { return static_cast<int32_t>(floorModulo(days + 3, kDaysPerWeek)); }

/// From 1.
constexpr int32_t dayOfYear(int64_t days) {
  return static_cast<int32_t>(days - daysFromCivil({.year = civilFromDays(days).year})) + 1;
}

/// Keeps the day of the month, or takes the last day of a month that is too short.
constexpr int64_t addMonths(int64_t days, int32_t months) {
  const CivilDate from = civilFromDays(days);
  const int64_t total = int64_t{from.year} * kMonthsPerYear + from.month - 1 + months;
  const auto year = static_cast<int32_t>(floorDivide(total, kMonthsPerYear));
  const auto month = static_cast<int32_t>(floorModulo(total, kMonthsPerYear)) + 1;
  return daysFromCivil({.year = year, .month = month, .day = std::min(from.day, daysInMonth(year, month))});
}

}  // namespace osmia::engine
