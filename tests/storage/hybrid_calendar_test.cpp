#include "storage/formats/hybrid_calendar.h"

#include <gtest/gtest.h>

#include "core/time/calendar.h"

namespace osmia::engine {
namespace {

TEST(HybridCalendar, AgreesWithCountingDaysBackwards) {
  CivilDate date{1582, 10, 4};
  for (auto hybrid = static_cast<int32_t>(daysFromCivil({1582, 10, 14})); date.year > -500; --hybrid) {
    const auto gregorian = static_cast<int32_t>(daysFromCivil(date));
    ASSERT_EQ(dateFromHybrid(hybrid), gregorian);
    if (isValidDate(date)) {
      ASSERT_EQ(dateToHybrid(gregorian), hybrid);
    }
    if (--date.day > 0) continue;
    date = date.month == 1 ? CivilDate{date.year - 1, 12} : CivilDate{date.year, date.month - 1};
    date.day = date.month == 2 && date.year % 4 == 0 ? 29 : daysInMonth(date.year, date.month);
  }
}

TEST(HybridCalendar, LacksTenDays) {
  constexpr int32_t kReform = daysFromCivil({1582, 10, 15});
  EXPECT_EQ(dateToHybrid(kReform), kReform);
  EXPECT_EQ(dateFromHybrid(kReform), kReform);
  for (int32_t day = kReform - 10; day < kReform; ++day) {
    EXPECT_EQ(dateToHybrid(day), std::nullopt);
    EXPECT_EQ(timestampToHybrid(day * kMicrosPerDay, {}), std::nullopt);
  }
}

TEST(HybridCalendar, HasThePresentStandardOffsetBefore1900) {
  // Until 1901, clocks in Shanghai were 343 seconds further ahead than now.
  const TimeZone shanghai = hybridZoneNamed("Asia/Shanghai");
  constexpr int64_t kShift = 343 * kMicrosPerSecond;
  constexpr int64_t k1850 = daysFromCivil({1850, 7, 1}) * kMicrosPerDay;
  constexpr int64_t k1900 = daysFromCivil({1900, 1, 1}) * kMicrosPerDay;
  EXPECT_EQ(timestampFromHybrid(k1850, shanghai), k1850 - kShift);
  EXPECT_EQ(timestampToHybrid(k1850, shanghai), k1850 + kShift);
  EXPECT_EQ(timestampFromHybrid(k1900, shanghai), k1900);
  EXPECT_EQ(timestampToHybrid(k1900 - 1, shanghai), std::nullopt);
}

}  // namespace
}  // namespace osmia::engine
