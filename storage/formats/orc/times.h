#pragma once

#include <optional>

#include "core/time/time_zone.h"
#include "core/vector/vector.h"

// ORC stores a timestamp as seconds since 2015 began in the writer's zone, and nanoseconds. What it means is the
// reading of the writer's wall clock, and like Spark and Hive, Osmia takes that for a reading in the zone of its own
// machine.

namespace osmia::engine::orc {

/// How a file's writer counted old days and times. storage/formats/hybrid_calendar.h explains both.
struct Calendar {
  bool isHybrid = false;
  /// Whether a zone has its present standard offset before 1900, as in Java whichever calendar is chosen.
  bool hasOldZoneRules = false;
};

/// Takes a flat vector of the file's days.
VectorPtr datesFromFile(const VectorPtr& dates, Calendar calendar);

class TimestampCoding {
 public:
  struct Stored {
    int64_t seconds;
    int64_t nanos;
    /// For the statistics: on the writer's clock and in the file's calendar.
    int64_t wallClock;
  };

  /// For instants, both zones are UTC.
  TimestampCoding(TimeZone writerZone, TimeZone readerZone, Calendar calendar);

  /// Replaces `seconds` with SQL's timestamps.
  void decode(std::span<int64_t> seconds, const int64_t* nanos) const;

  /// Nothing if it would not read back.
  std::optional<Stored> encode(int64_t timestamp) const;

 private:
  int64_t writerWallClock(int64_t instant) const;
  int64_t fromWriter(int64_t instant) const;
  std::optional<int64_t> toWriter(int64_t timestamp) const;

  TimeZone writerZone_;
  TimeZone readerZone_;
  Calendar calendar_;
  bool isSameZone_;
  int64_t epochSeconds_;
  int64_t standardOffset_;
};

}  // namespace osmia::engine::orc
