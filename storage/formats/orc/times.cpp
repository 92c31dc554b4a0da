#include "storage/formats/orc/times.h"

#include "core/base/error.h"
#include "core/time/calendar.h"
#include "storage/formats/hybrid_calendar.h"

namespace osmia::engine::orc {
namespace {

constexpr int64_t kNanosPerMicro = 1000;
constexpr int64_t kNanosPerMilli = 1'000'000;

/// The low three bits of the stored nanoseconds choose one of these, and the others are to be multiplied by it.
constexpr std::array<int64_t, 8> kNanoFactors = {1, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};

int64_t encodeNanos(int64_t nanos) {
  if (nanos == 0) return 0;
  int64_t code = 2;  // They are whole microseconds.
  for (nanos /= kNanoFactors[code]; code < 7 && nanos % 10 == 0; nanos /= 10) ++code;
  return nanos << 3 | code;
}

/// The first writer divided milliseconds by 1,000, which before 1970 rounds up. Every reader undoes that, and so every
/// writer must do it.
bool isRoundedUp(int64_t seconds, int64_t nanos) { return seconds < 0 && nanos >= kNanosPerMilli; }

}  // namespace

VectorPtr datesFromFile(const VectorPtr& dates, Calendar calendar) {
  return calendar.isHybrid ? Rebase{.mode = RebaseMode::Legacy}.fromFile(dates) : dates;
}

TimestampCoding::TimestampCoding(TimeZone writerZone, TimeZone readerZone, Calendar calendar)
    : writerZone_(std::move(writerZone)),
      readerZone_(std::move(readerZone)),
      calendar_(calendar),
      isSameZone_(writerZone_.name() == readerZone_.name()),
      epochSeconds_(writerZone_.toInstant(daysFromCivil({2015, 1, 1}) * kMicrosPerDay) / kMicrosPerSecond),
      standardOffset_(standardOffsetOf(writerZone_)) {}

int64_t TimestampCoding::writerWallClock(int64_t instant) const {
  if (instant < kFirstCommonInstant && calendar_.hasOldZoneRules) return instant + standardOffset_;
  return writerZone_.toWallClock(instant);
}

int64_t TimestampCoding::fromWriter(int64_t instant) const {
  int64_t wallClock = writerWallClock(instant);
  if (instant < kFirstCommonInstant && calendar_.isHybrid)
    wallClock = dateFromHybrid(dayOf(wallClock)) * kMicrosPerDay + timeOfDay(wallClock);
  // Where the clocks agree, the instant tells which is meant of a reading that occurs twice.
  return readerZone_.toWallClock(instant) == wallClock ? instant : readerZone_.toInstant(wallClock);
}

void TimestampCoding::decode(std::span<int64_t> seconds, const int64_t* nanos) const {
  constexpr int64_t kMostSeconds = INT64_MAX / kMicrosPerSecond + 1;
  bool isAnyOld = false;
  bool isAnyTooFar = false;
  for (size_t i = 0; i < seconds.size(); ++i) {
    int64_t second = seconds[i] + epochSeconds_;
    int64_t micros = 0;
    if (nanos[i] != 0) {
      // Before 1970, Arrow counts them backwards from the next second.
      const int64_t fraction = (nanos[i] >> 3) * kNanoFactors[nanos[i] & 7];
      if (isRoundedUp(second, fraction)) --second;
      micros = floorDivide(fraction, kNanosPerMicro);
    }
    isAnyTooFar |= second > kMostSeconds || second < -kMostSeconds;
    seconds[i] = second * kMicrosPerSecond + micros;
    isAnyOld |= seconds[i] < kFirstCommonInstant;
  }
  if (isAnyTooFar) throw SqlError("a timestamp is out of range");
  if (isSameZone_ && !isAnyOld) return;
  for (int64_t& instant : seconds) instant = fromWriter(instant);
}

std::optional<int64_t> TimestampCoding::toWriter(int64_t timestamp) const {
  if (isSameZone_ && timestamp >= kFirstCommonInstant) return timestamp;
  const int64_t wallClock = readerZone_.toWallClock(timestamp);
  int64_t instant = writerZone_.toInstant(wallClock);
  if (instant >= kFirstCommonInstant) return fromWriter(instant) == timestamp ? std::optional(instant) : std::nullopt;

  const std::optional<int32_t> day = calendar_.isHybrid ? dateToHybrid(dayOf(wallClock)) : dayOf(wallClock);
  if (!day) return std::nullopt;
  instant = *day * kMicrosPerDay + timeOfDay(wallClock) - standardOffset_;
  return readerZone_.toWallClock(fromWriter(instant)) == wallClock ? std::optional(instant) : std::nullopt;
}

std::optional<TimestampCoding::Stored> TimestampCoding::encode(int64_t timestamp) const {
  const std::optional<int64_t> instant = toWriter(timestamp);
  if (!instant) return std::nullopt;
  int64_t second = floorDivide(*instant, kMicrosPerSecond);
  const int64_t nanos = floorModulo(*instant, kMicrosPerSecond) * kNanosPerMicro;
  if (isRoundedUp(second, nanos)) {
    // The last second of 1969 would round up to the first of 1970, where nobody undoes it.
    if (++second == 0) return std::nullopt;
  }
  return Stored{second - epochSeconds_, encodeNanos(nanos), writerWallClock(*instant)};
}

}  // namespace osmia::engine::orc
