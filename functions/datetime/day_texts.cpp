#include "functions/datetime/day_texts.h"

#include <numeric>

#include "core/time/calendar.h"
#include "core/vector/vector_builder.h"

namespace osmia::engine {

VectorPtr DayTexts::format(const Vector& instants, const TimeZone& zone) {
  const Reader<int64_t> reader(instants);
  Buffer codes = Buffer::of<int32_t>(instants.size());
  const std::span days(codes.data<int32_t>(), instants.size());
  int32_t first = INT32_MAX;
  int32_t last = INT32_MIN;
  for (size_t row = 0; row < days.size(); ++row) {
    const int32_t day = dayOf(zone.toWallClock(reader[row]));
    days[row] = day;
    first = std::min(first, day);
    last = std::max(last, day);
  }
  savedRows_ += std::ssize(days);
  if (!cover(first, last)) return formatDays(days);
  const auto firstDay = static_cast<int32_t>(firstDay_);
  for (int32_t& day : days) day -= firstDay;
  return Vector::dictionary(dictionary_, std::move(codes), days.size());
}

bool DayTexts::cover(int64_t first, int64_t last) {
  constexpr int64_t kMostDays = 1 << 15;
  constexpr int64_t kSpareDays = 32;  // So that a dictionary lasts for many batches of rows that come in order.
  if (dictionary_ && first >= firstDay_ && last <= lastDay_) return true;
  first = dictionary_ ? std::min(first - kSpareDays, firstDay_) : first - kSpareDays;
  last = dictionary_ ? std::max(last + kSpareDays, lastDay_) : last + kSpareDays;
  const int64_t count = last - first + 1;
  if (count > std::min(kMostDays, savedRows_)) return false;
  PodArray<int32_t> days(count);
  std::iota(days.begin(), days.end(), static_cast<int32_t>(first));
  dictionary_ = formatDays(days);
  firstDay_ = first;
  lastDay_ = last;
  savedRows_ -= count;
  return true;
}

VectorPtr DayTexts::formatDays(std::span<const int32_t> days) {
  const TimeZone utc;
  VectorBuilder texts(TypeKind::String, days.size());
  for (const int32_t day : days) texts.appendString(pattern_.format(day * kMicrosPerDay, utc));
  return texts.finish();
}

}  // namespace osmia::engine
