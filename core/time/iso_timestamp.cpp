#include "core/time/iso_timestamp.h"

#include <fmt/format.h>

#include "core/text/format_value.h"
#include "core/time/calendar.h"

namespace osmia::engine {

void IsoTimestampWriter::append(std::string& out, int64_t instant) {
  out += clock_.format(instant, zone_);
  const int64_t micros = floorModulo(instant, kMicrosPerMilli);
  if (micros == 0) {
    out += offset_.format(instant, zone_);
    return;
  }
  // Spark's legacy parser would take `.123456Z` for 123,456 milliseconds. An offset such as `+0000` does not match its
  // pattern, so it falls back on CAST, which reads the fraction rightly.
  out += fmt::format("{:03}{}", micros, offsetWithoutColon_.format(instant, zone_));
}

void appendIsoWallClock(std::string& out, int64_t wallClock) {
  const int64_t fraction = floorModulo(wallClock, kMicrosPerSecond);
  formatTimestamp(out, wallClock - fraction, TimeZone());
  out[out.rfind(' ')] = 'T';
  out += fraction % kMicrosPerMilli == 0 ? fmt::format(".{:03}", fraction / kMicrosPerMilli)
                                         : fmt::format(".{:06}", fraction);
}

}  // namespace osmia::engine
