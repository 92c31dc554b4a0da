#include <ctime>
#include <span>

#include "core/text/text_cursor.h"
#include "core/time/calendar.h"
#include "core/time/date_pattern.h"
#include "core/time/zone_abbreviation.h"

namespace osmia::engine {
namespace {

using Piece = DatePattern::Piece;
using FieldValue = std::optional<int32_t>;

constexpr int32_t kLastYear = 290'000;  // A TIMESTAMP ends soon after.
constexpr int32_t kMostWeeks = 54;
constexpr int32_t kSunday = 6;

inline bool isNumber(const Piece& piece) {
  switch (piece.letter) {
    case 'M':
    case 'L': return piece.count < 3;
    case 0:
    case 'G':
    case 'E':
    case 'a':
    case 'z':
    case 'Z':
    case 'X': return false;
    default: return true;
  }
}

/// Two digits name a year from 80 years ago to 20 years ahead.
int32_t yearEndingIn(int32_t digits) {
  static const int32_t kFirstYear = civilFromDays(dayOf(std::time(nullptr) * kMicrosPerSecond)).year - 80;
  return kFirstYear + static_cast<int32_t>(floorModulo(digits - kFirstYear, 100));
}

/// The day of a week that runs from Sunday, where week 1 holds the day `first`.
int64_t dayInWeek(int64_t first, int32_t week, int32_t weekday) {
  return first - weekdayOf(first + 1) + int64_t{week - 1} * kDaysPerWeek + (weekday + 1) % kDaysPerWeek;
}

bool agrees(const FieldValue& field, int32_t actual) { return field.value_or(actual) == actual; }

/// Collects the fields of one text, then makes an instant of them.
class FieldReader {
 public:
  FieldReader(std::string_view text, const TimeZone& zone) : in_(text), zone_(zone) {}

  /// A number that another follows at once, as in `yyyyMMdd`, has no more digits than its piece has letters.
  bool read(const Piece& piece, bool isBeforeNumber) {
    if (piece.letter == 0) return std::ranges::all_of(piece.literal, [&](char c) { return in_.skip(c); });
    in_.takeWhile([](char c) { return c == ' ' || c == '\t'; });
    if (!isNumber(piece)) return readWord(piece);
    constexpr size_t kMostDigits = 18;
    const size_t before = in_.rest().size();
    const auto number = in_.takeNumber(1, isBeforeNumber ? std::min(piece.count, kMostDigits) : kMostDigits);
    if (!number || *number > kLastYear) return false;
    const auto value = static_cast<int32_t>(*number);
    const bool isShortYear = toLowerAscii(piece.letter) == 'y' && piece.count <= 2 && before - in_.rest().size() == 2;
    return store(piece.letter, isShortYear ? yearEndingIn(value) : value);
  }

  std::optional<int64_t> instant() const {
    const std::optional<int64_t> days =
        weekYear_ ? dayInWeek(daysFromCivil({.year = *weekYear_}), week_.value_or(1), weekday_.value_or(kSunday))
                  : dayInYear();
    const int32_t hour = hour_.value_or(hourOfHalf_.value_or(0) + 12 * half_.value_or(0));
    if (!days || !agrees(half_, hour / 12)) return std::nullopt;
    const int64_t wallClock = *days * kMicrosPerDay + hour * kMicrosPerHour + minute_.value_or(0) * kMicrosPerMinute +
                              second_.value_or(0) * kMicrosPerSecond + millisecond_.value_or(0) * kMicrosPerMilli;
    if (offset_) return wallClock - *offset_;
    // Unlike CAST, SimpleDateFormat refuses a time that summer time skips, and takes the later of one that repeats.
    const int64_t earlier = zone_.toInstant(wallClock);
    if (zone_.toWallClock(earlier + kMicrosPerHour) == wallClock) return earlier + kMicrosPerHour;
    return zone_.toWallClock(earlier) == wallClock ? std::optional(earlier) : std::nullopt;
  }

 private:
  bool store(char letter, int32_t value) {
    const auto set = [value](FieldValue& field, int32_t stored, int32_t least, int32_t greatest) {
      field = stored;
      return value >= least && value <= greatest;
    };
    switch (letter) {
      case 'y': return set(year_, value, 1, kLastYear);
      case 'Y': return set(weekYear_, value, 1, kLastYear);
      case 'd': return set(day_, value, 1, 31);
      case 'D': return set(dayOfYear_, value, 1, 366);
      case 'w': return set(week_, value, 1, kMostWeeks);
      case 'W': return set(weekOfMonth_, value, 1, 6);
      case 'F': return set(weekdayOfMonth_, value, 1, 5);
      case 'u': return set(weekday_, value - 1, 1, kDaysPerWeek);
      case 'H': return set(hour_, value, 0, 23);
      case 'k': return set(hour_, value % 24, 1, 24);
      case 'K': return set(hourOfHalf_, value, 0, 11);
      case 'h': return set(hourOfHalf_, value % 12, 1, 12);
      case 'm': return set(minute_, value, 0, 59);
      case 's': return set(second_, value, 0, 59);
      case 'S': return set(millisecond_, value, 0, 999);
      default: return set(month_, value, 1, kMonthsPerYear);
    }
  }

  /// Reads one of the names, whole or as its first three letters, and stores `first` plus its position.
  bool readName(FieldValue& field, std::span<const std::string_view> names, int32_t first = 0) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (!in_.skipIgnoringCase(names[i].substr(0, 3))) continue;
      if (names[i].size() > 3) in_.skipIgnoringCase(names[i].substr(3));
      field = first + static_cast<int32_t>(i);
      return true;
    }
    return false;
  }

  bool readWord(const Piece& piece) {
    static constexpr std::string_view kEras[] = {"BC", "AD"};
    static constexpr std::string_view kHalves[] = {"AM", "PM"};
    switch (piece.letter) {
      case 'G': return readName(era_, kEras);
      case 'a': return readName(half_, kHalves);
      case 'E': return readName(weekday_, kWeekdayNames);
      case 'M':
      case 'L': return readName(month_, kMonthNames, 1);
      case 'X': offset_ = in_.skip('Z') ? 0 : readOffset(piece.count); break;
      default: offset_ = readZone();
    }
    return offset_.has_value();
  }

  bool isAtSign() const { return in_.peek() == '+' || in_.peek() == '-'; }

  /// `+08`, `+0800` or `+08:00` for a style of 1, 2 or 3.
  std::optional<int64_t> readOffset(size_t style) {
    if (!isAtSign()) return std::nullopt;
    const int sign = in_.skipSign() ? -1 : 1;
    const std::optional<int64_t> hours = in_.takeNumber(1, 2);
    if (style == 3 && !in_.skip(':')) return std::nullopt;
    const std::optional<int64_t> minutes = style == 1 ? 0 : in_.takeNumber(2, 2);
    if (!hours || !minutes || *hours >= 24 || *minutes >= 60) return std::nullopt;
    return sign * (*hours * kMicrosPerHour + *minutes * kMicrosPerMinute);
  }

  /// `+0800`, `GMT+8:00` or `PST`.
  std::optional<int64_t> readZone() {
    if (isAtSign()) return readOffset(2);
    if (in_.skipIgnoringCase("GMT")) return isAtSign() ? readOffset(3) : 0;
    return offsetOfAbbreviation(in_.takeWhile(isLetter), zone_);
  }

  /// From the most telling fields that the text had.
  int64_t chooseDay(int32_t year) const {
    const int64_t firstOfMonth = daysFromCivil({.year = year, .month = month_.value_or(1)});
    if (day_) return firstOfMonth + *day_ - 1;
    if (dayOfYear_) return daysFromCivil({.year = year, .day = *dayOfYear_});
    const int32_t weekday = weekday_.value_or(kSunday);
    if (week_) return dayInWeek(daysFromCivil({.year = year}), *week_, weekday);
    if (weekOfMonth_) return dayInWeek(firstOfMonth, *weekOfMonth_, weekday);
    if (!weekday_ && !weekdayOfMonth_) return firstOfMonth;
    const int64_t firstSuchDay = firstOfMonth + floorModulo(weekday - weekdayOf(firstOfMonth), kDaysPerWeek);
    return firstSuchDay + int64_t{weekdayOfMonth_.value_or(1) - 1} * kDaysPerWeek;
  }

  std::optional<int64_t> dayInYear() const {
    const int32_t yearOfEra = year_.value_or(CivilDate().year);
    const int32_t year = era_ == 0 ? 1 - yearOfEra : yearOfEra;
    const int64_t days = chooseDay(year);
    if (weekday_ && *weekday_ != weekdayOf(days)) return std::nullopt;
    if (day_) return isValidDate({year, month_.value_or(1), *day_}) ? std::optional(days) : std::nullopt;
    const CivilDate date = civilFromDays(days);
    return date.year == year && agrees(month_, date.month) ? std::optional(days) : std::nullopt;
  }

  TextCursor in_;
  const TimeZone& zone_;
  FieldValue era_, year_, month_, day_, dayOfYear_;
  FieldValue weekYear_, week_, weekOfMonth_, weekdayOfMonth_, weekday_;
  FieldValue half_, hourOfHalf_, hour_, minute_, second_, millisecond_;
  std::optional<int64_t> offset_;
};

}  // namespace

std::optional<int64_t> DatePattern::parse(std::string_view text, const TimeZone& zone) const {
  FieldReader reader(text, zone);
  for (size_t i = 0; i < pieces_.size(); ++i) {
    if (!reader.read(pieces_[i], i + 1 < pieces_.size() && isNumber(pieces_[i + 1]))) return std::nullopt;
  }
  return pieces_.empty() ? std::nullopt : reader.instant();
}

}  // namespace osmia::engine
