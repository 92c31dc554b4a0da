#pragma once

#include "core/time/date_pattern.h"
#include "core/vector/vector.h"

namespace osmia::engine {

/// Writes timestamps with a pattern that shows only the date. Many rows fall on few days, so the result is a
/// dictionary with an entry for each day, which later steps group, join and compare by its codes.
class DayTexts {
 public:
  explicit DayTexts(DatePattern pattern) : pattern_(std::move(pattern)) {}

  /// `instants` has no NULLs.
  VectorPtr format(const Vector& instants, const TimeZone& zone);

 private:
  /// Makes sure that the dictionary has these days, unless that would cost more than it has saved.
  bool cover(int64_t first, int64_t last);
  VectorPtr formatDays(std::span<const int32_t> days);

  DatePattern pattern_;
  VectorPtr dictionary_;
  int64_t firstDay_ = 0;
  int64_t lastDay_ = 0;
  /// The rows seen less the entries written.
  int64_t savedRows_ = 0;
};

}  // namespace osmia::engine
