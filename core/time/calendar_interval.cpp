#include "core/time/calendar_interval.h"

#include <fmt/format.h>

namespace osmia::engine {

std::optional<CalendarInterval> CalendarInterval::of(Int128 months, Int128 days, Int128 microseconds) {
  const CalendarInterval cut{static_cast<int32_t>(months), static_cast<int32_t>(days),
                             static_cast<int64_t>(microseconds)};
  const bool fits = cut.months == months && cut.days == days && cut.microseconds == microseconds;
  return fits ? std::optional(cut) : std::nullopt;
}

int64_t CalendarInterval::addTo(int64_t instant, const TimeZone& zone) const {
  instant = addMonthsToTimestamp(instant, months, zone);
  return addDayTimeToTimestamp(instant, days * kMicrosPerDay, zone) + microseconds;
}

void CalendarInterval::format(std::string& out) const {
  const size_t start = out.size();
  const std::pair<int64_t, std::string_view> wholeUnits[] = {{months / kMonthsPerYear, "years"},
                                                             {months % kMonthsPerYear, "months"},
                                                             {days, "days"},
                                                             {microseconds / kMicrosPerHour, "hours"},
                                                             {microseconds / kMicrosPerMinute % 60, "minutes"}};
  for (const auto& [count, unit] : wholeUnits) {
    if (count != 0) out += fmt::format("{} {} ", count, unit);
  }
  const int64_t rest = microseconds % kMicrosPerMinute;
  if (rest == 0 && out.size() > start) return out.pop_back();

  out += fmt::format("{}{}.{:06}", rest < 0 ? "-" : "", std::abs(rest) / kMicrosPerSecond,
                     std::abs(rest) % kMicrosPerSecond);
  while (out.back() == '0') out.pop_back();
  if (out.back() == '.') out.pop_back();
  out += " seconds";
}

}  // namespace osmia::engine
