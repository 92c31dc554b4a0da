#include "core/time/named_days.h"

#include "core/text/text_cursor.h"
#include "core/time/calendar.h"

namespace osmia::engine {
namespace {

/// In lower case; empty if there is none. A zone may follow any word but `now`, and changes nothing.
std::string dayNameIn(std::string_view text) {
  TextCursor in(trimBlanks(text));
  std::string word = toLowerAscii(in.takeWhile(isLetter));
  if (word == "now") return in.atEnd() ? word : "";
  if (word != "epoch" && word != "today" && word != "yesterday" && word != "tomorrow") return "";
  return in.atEnd() || TimeZone::find(trimBlanks(in.rest())) ? word : "";
}

int32_t dayNamed(std::string_view name, int64_t now, const TimeZone& zone) {
  const int32_t today = dayOf(zone.toWallClock(now));
  if (name == "yesterday") return today - 1;
  return name == "tomorrow" ? today + 1 : today;
}

}  // namespace

bool isNamedDay(std::string_view text) { return !dayNameIn(text).empty(); }

std::optional<int32_t> parseNamedDate(std::string_view text, int64_t now, const TimeZone& zone) {
  const std::string name = dayNameIn(text);
  if (name.empty()) return std::nullopt;
  return name == "epoch" ? 0 : dayNamed(name, now, zone);
}

std::optional<int64_t> parseNamedTimestamp(std::string_view text, int64_t now, const TimeZone& zone) {
  const std::string name = dayNameIn(text);
  if (name.empty()) return std::nullopt;
  if (name == "epoch") return 0;
  return name == "now" ? now : zone.toInstant(dayNamed(name, now, zone) * kMicrosPerDay);
}

}  // namespace osmia::engine
