#pragma once

#include "core/time/calendar.h"
#include "core/time/time_zone.h"

// Timestamps moved by intervals, as Spark moves them: months and whole days on the wall clock of a zone, so the time
// of day survives a change to summer time, and what is left as elapsed time.

namespace osmia::engine {

inline int64_t addMonthsToTimestamp(int64_t instant, int32_t months, const TimeZone& zone) {
  if (months == 0) return instant;
  const int64_t wallClock = zone.toWallClock(instant);
  return zone.toInstant(addMonths(dayOf(wallClock), months) * kMicrosPerDay + timeOfDay(wallClock));
}

inline int64_t addDayTimeToTimestamp(int64_t instant, int64_t microseconds, const TimeZone& zone) {
  const int64_t elapsed = microseconds % kMicrosPerDay;
  if (elapsed == microseconds) return instant + elapsed;
  return zone.toInstant(zone.toWallClock(instant) + (microseconds - elapsed)) + elapsed;
}

}  // namespace osmia::engine
