#include "storage/formats/orc/summary.h"

#include "core/text/format_value.h"
#include "core/text/utf8.h"
#include "core/time/calendar.h"

namespace osmia::engine::orc {
namespace {

using namespace statistics_field;

template <typename T>
void summarize(const Vector& vector, size_t begin, size_t end, Summary& summary) {
  const T* values = vector.values<T>();
  std::optional<size_t> least;
  std::optional<size_t> greatest;
  for (size_t row = begin; row < end; ++row) {
    if constexpr (std::is_floating_point_v<T>) {
      summary.floatingSum += values[row];
      if (std::isnan(values[row])) continue;
    } else if constexpr (std::is_same_v<T, StringRef>) {
      summary.sum += values[row].size();
    } else {
      summary.sum += values[row];
    }
    if (!least || values[row] < values[*least]) least = row;
    if (!greatest || values[*greatest] < values[row]) greatest = row;
  }
  if (!least || !greatest || vector.type().is(TypeKind::Binary)) return;
  summary.least = Value(vector, *least);
  summary.greatest = Value(vector, *greatest);
}

/// A long string is cut short, and the greatest then has its last character raised. That is kept to ASCII, so that the
/// result is valid UTF-8 for certain.
MessageWriter describeStrings(std::string_view least, std::string_view greatest) {
  constexpr size_t kLongestBound = 1024;
  MessageWriter strings;
  if (least.size() <= kLongestBound) {
    strings.text(kLeast, least);
  } else {
    size_t size = kLongestBound;
    while (size > 0 && isContinuationByte(least[size])) --size;
    strings.text(kBoundBelowStrings, least.substr(0, size));
  }
  std::string above(greatest.substr(0, greatest.size() > kLongestBound ? kLongestBound : 0));
  while (!above.empty() && static_cast<uint8_t>(above.back()) >= 0x7F) above.pop_back();
  if (above.empty()) return strings.text(kGreatest, greatest);
  ++above.back();
  return strings.text(kBoundAboveStrings, above);
}

std::string decimalText(const Value& decimal) {
  std::string text;
  formatDecimal(text, decimal.asInt128(), decimal.type().scale());
  return text;
}

}  // namespace

Summary Summary::of(const Vector& values, size_t begin, size_t end) {
  Summary summary{.valueCount = end - begin};
  dispatchScalar(values.type(), [&]<typename T>() { summarize<T>(values, begin, end, summary); });
  return summary;
}

void Summary::add(const Summary& other) {
  valueCount += other.valueCount;
  hasNull |= other.hasNull;
  floatingSum += other.floatingSum;
  sum += other.sum;
  if (other.least && (!least || other.least->compare(*least) < 0)) least = other.least;
  if (other.greatest && (!greatest || other.greatest->compare(*greatest) > 0)) greatest = other.greatest;
}

MessageWriter Summary::toMessage(ColumnKind kind) const {
  MessageWriter message;
  message.number(kValueCount, valueCount).number(kHasNull, hasNull ? 1 : 0);
  const auto shortSum = static_cast<int64_t>(sum);
  const bool hasBounds = least && greatest;
  MessageWriter details;
  switch (kind) {
    case ColumnKind::Boolean:
      return message.message(kBooleans,
                             details.numbers(kTrueCount, std::array<uint64_t, 1>{static_cast<uint64_t>(sum)}));
    case ColumnKind::Byte:
    case ColumnKind::Short:
    case ColumnKind::Int:
    case ColumnKind::Long:
      if (hasBounds) details.signedNumber(kLeast, least->asInt64()).signedNumber(kGreatest, greatest->asInt64());
      if (shortSum == sum) details.signedNumber(kSum, shortSum);
      return message.message(kIntegers, details);
    case ColumnKind::Float:
    case ColumnKind::Double:
      if (valueCount > 0)
        details.floating(kLeast, least ? least->asDouble() : NAN)
            .floating(kGreatest, greatest ? greatest->asDouble() : NAN);
      return message.message(kDoubles, details.floating(kSum, floatingSum));
    case ColumnKind::Decimal:
      if (hasBounds) details.text(kLeast, decimalText(*least)).text(kGreatest, decimalText(*greatest));
      return message.message(kDecimals, details);
    case ColumnKind::String:
      if (hasBounds) details = describeStrings(least->asString(), greatest->asString());
      return message.message(kStrings, details.signedNumber(kSum, shortSum));
    case ColumnKind::Binary: return message.message(kBinaries, details.signedNumber(kBinarySum, shortSum));
    case ColumnKind::Date:
      if (hasBounds) details.signedNumber(kLeast, least->asInt64()).signedNumber(kGreatest, greatest->asInt64());
      return message.message(kDates, details);
    case ColumnKind::Timestamp:
      if (hasBounds) {
        details.signedNumber(kLeastWallClock, floorDivide(least->asInt64(), kMicrosPerMilli))
            .signedNumber(kGreatestWallClock, floorDivide(greatest->asInt64(), kMicrosPerMilli));
      }
      return message.message(kTimestamps, details);
    default: return message;
  }
}

}  // namespace osmia::engine::orc
