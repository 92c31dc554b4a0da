#pragma once

#include "core/time/calendar.h"
#include "core/time/time_zone.h"
#include "core/vector/vector.h"

// Hive and Spark 2 count time as Java's old classes do: in the hybrid calendar, which is Julian until 1582-10-04 and
// Gregorian from the next day, 1582-10-15, and in which a zone has its present standard offset at all times before
// 1900. SQL's calendar is Gregorian throughout. To rebase a value is to find the number that reads the same, on the
// calendar and the clock, in the other.

namespace osmia::engine {

/// From here on, both count timestamps alike.
inline constexpr int64_t kFirstCommonInstant = daysFromCivil({1900, 1, 1}) * kMicrosPerDay;

/// The offset, in microseconds, that Java's old classes give a zone before then.
int64_t standardOffsetOf(const TimeZone& zone);

/// A Julian leap day that the Gregorian calendar lacks, such as 1000-02-29, becomes March 1st.
int32_t dateFromHybrid(int32_t days);
/// Nothing for the ten days that the hybrid calendar skips.
std::optional<int32_t> dateToHybrid(int32_t days);

int64_t timestampFromHybrid(int64_t instant, const TimeZone& zone);
/// Nothing for a time that would not read back.
std::optional<int64_t> timestampToHybrid(int64_t instant, const TimeZone& zone);

/// The zone in which Spark rebases a file that names this one. Java's old classes take UTC for a name that they do not
/// know, which includes a bare offset.
TimeZone hybridZoneNamed(std::string_view name);

/// Spark's words for the calendar of a file.
enum class RebaseMode : uint8_t {
  Corrected,  ///< SQL's.
  Legacy,     ///< The hybrid one.
  Exception,  ///< Undecided, so a value on which the two may disagree is an error.
};

/// Takes Spark's word, in any letter case.
RebaseMode rebaseModeNamed(std::string_view name);

/// Carries flat DATE and TIMESTAMP vectors between a file's calendar and SQL's.
struct Rebase {
  /// Rebasing keeps the order of dates. It keeps that of timestamps that are further apart than this: a leap day falls
  /// on the day after it, and a zone may have crossed the date line.
  static constexpr int64_t kReorderingDays = 2;

  RebaseMode mode = RebaseMode::Corrected;
  TimeZone zone;
  /// The setting that chooses the mode, for errors to name.
  std::string_view setting;

  VectorPtr fromFile(const VectorPtr& values) const;
  /// Throws for a value that the file's calendar lacks.
  VectorPtr toFile(const VectorPtr& values) const;
};

}  // namespace osmia::engine
