#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace osmia::engine {

/// Converts between instants and the readings of a wall clock, both in microseconds since 1970. Cheap to copy.
class TimeZone {
 public:
  /// UTC.
  TimeZone() = default;
  /// The machine's zone.
  static TimeZone local();
  /// Takes what Spark takes: `Asia/Shanghai`, `UTC`, `+08:00`, `GMT+8`, `PST`.
  static std::optional<TimeZone> find(std::string_view name);

  std::string name() const;
  int64_t toWallClock(int64_t instant) const;
  /// As Java: a reading in a gap moves forward by the gap, and one that occurs twice means the earlier instant.
  int64_t toInstant(int64_t wallClock) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace osmia::engine
