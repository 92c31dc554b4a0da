#include "storage/formats/orc/evolution.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/text/format_value.h"
#include "core/text/parse_value.h"
#include "core/time/calendar.h"
#include "core/types/decimal.h"

namespace osmia::engine::orc {
namespace {

constexpr int kMicroDigits = 6;

bool isNumberLike(const Type& type) {
  return type.isNumeric() || type.is(TypeKind::Boolean) || type.is(TypeKind::Timestamp);
}

Int128 integerAt(const Vector& values, size_t row) {
  if (values.type().physical() == PhysicalType::Int128) return values.at<Int128>(row);
  return dispatchInteger(values.type(), [&]<typename T>() { return Int128{values.at<T>(row)}; });
}

double doubleAt(const Vector& values, size_t row) {
  return values.type().is(TypeKind::Float) ? values.at<float>(row) : values.at<double>(row);
}

/// `#` in the pattern stands for a digit.
bool hasShape(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text, pattern,
                            [](char c, char wanted) { return wanted == '#' ? isDigit(c) : c == wanted; });
}

/// Appends values of any type to a vector of one type. Whatever it cannot append leaves the vector as it is.
class Converter {
 public:
  explicit Converter(VectorBuilder& out) : out_(out), to_(out.type()) {}

  void convert(const Vector& values, size_t row) {
    const Type& from = values.type();
    if (to_.is(TypeKind::String)) return appendAsText(values, row);
    if (from.is(TypeKind::String)) return fromText(values.at<StringRef>(row).view());
    if (from.isFloatingPoint()) return fromDouble(doubleAt(values, row));
    const Int128 number = integerAt(values, row);
    if (from.is(TypeKind::Date)) return appendWallClock(number * kMicrosPerDay);
    if (from.is(TypeKind::Timestamp)) return fromTimestamp(static_cast<int64_t>(number));
    fromExact(number, from.is(TypeKind::Decimal) ? from.scale() : 0);
  }

 private:
  bool wantsInteger() const { return to_.isInteger() || to_.is(TypeKind::Boolean); }

  void appendIfFits(Int128 number) {
    if (to_.is(TypeKind::Boolean)) return out_.appendInteger(number != 0 ? 1 : 0);
    const Int128 limit = Int128{1} << (8 * to_.width() - 1);
    if (number >= -limit && number < limit) out_.appendInteger(number);
  }

  void appendFloating(double number) {
    if (to_.is(TypeKind::Float)) return out_.append(static_cast<float>(number));
    out_.append(number);
  }

  void appendDecimal(std::string_view text) {
    if (const auto unscaled = parseDecimal(text, to_.precision(), to_.scale())) out_.appendInteger(*unscaled);
  }

  void appendWallClock(Int128 micros) {
    if (micros == static_cast<int64_t>(micros)) out_.append(zone_.toInstant(static_cast<int64_t>(micros)));
  }

  void fromExact(Int128 unscaled, int scale) {
    if (to_.is(TypeKind::Boolean)) return appendIfFits(unscaled);
    if (to_.isInteger()) return appendIfFits(unscaled / kPowersOfTen[scale]);
    if (to_.is(TypeKind::Decimal)) {
      if (const auto rescaled = rescaleDecimal(unscaled, scale, to_)) out_.appendInteger(*rescaled);
    } else if (to_.is(TypeKind::Timestamp)) {
      const int dropped = std::max(scale - kMicroDigits, 0);
      const Int128 kept = unscaled / kPowersOfTen[dropped] - (unscaled % kPowersOfTen[dropped] < 0 ? 1 : 0);
      if (kept == static_cast<int64_t>(kept)) appendWallClock(kept * kPowersOfTen[kMicroDigits + dropped - scale]);
    } else {
      text_.clear();
      formatDecimal(text_, unscaled, scale);
      appendFloating(*parseDouble(text_));
    }
  }

  void fromDouble(double number) {
    constexpr double kBeyondBigInt = 0x1p63;
    if (to_.isFloatingPoint()) return appendFloating(number);
    if (to_.is(TypeKind::Decimal)) {
      text_.clear();
      formatDouble(text_, number);
      return appendDecimal(text_);
    }
    if (std::isnan(number) || number >= kBeyondBigInt || number < -kBeyondBigInt) return;
    if (wantsInteger()) return appendIfFits(static_cast<Int128>(number));
    appendWallClock(static_cast<Int128>(std::floor(number * 1000 + 0.5)) * kMicrosPerMilli);
  }

  void fromTimestamp(int64_t instant) {
    if (to_.is(TypeKind::Date)) return out_.append(dayOf(zone_.toWallClock(instant)));
    if (wantsInteger()) return appendIfFits(floorDivide(instant, kMicrosPerSecond));
    fromExact(instant, kMicroDigits);
  }

  void fromText(std::string_view text) {
    constexpr std::string_view kDate = "####-##-##";
    constexpr std::string_view kLongestTimestamp = "####-##-## ##:##:##.#########";
    if (wantsInteger()) {
      // Unlike a CAST, this takes neither spaces nor a fraction.
      const bool isWhole = trimSpaces(text) == text && text.find('.') == std::string_view::npos;
      if (const auto number = parseInteger(text); number && isWhole) appendIfFits(*number);
    } else if (to_.isFloatingPoint()) {
      if (const auto number = parseDouble(text)) appendFloating(*number);
    } else if (to_.is(TypeKind::Decimal)) {
      appendDecimal(text);
    } else if (to_.is(TypeKind::Date)) {
      if (hasShape(text, kDate)) appendParsed(out_, text, zone_);
    } else if (text.size() >= kLongestTimestamp.rfind(':') &&
               hasShape(text, kLongestTimestamp.substr(0, text.size()))) {
      appendParsed(out_, text, zone_);
    }
  }

  void appendAsText(const Vector& values, size_t row) {
    const Type& from = values.type();
    text_.clear();
    if (from.is(TypeKind::Boolean)) {
      text_ = integerAt(values, row) != 0 ? "TRUE" : "FALSE";
    } else if (from.isFloatingPoint()) {
      if (std::isnan(doubleAt(values, row))) return;
      formatDouble(text_, doubleAt(values, row));
    } else if (from.is(TypeKind::Binary)) {
      for (const char byte : values.at<StringRef>(row).view())
        text_ += fmt::format("{}{:02x}", text_.empty() ? "" : " ", static_cast<uint8_t>(byte));
    } else if (from.is(TypeKind::Decimal)) {
      Int128 unscaled = integerAt(values, row);
      int scale = from.scale();
      for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
      formatDecimal(text_, unscaled, scale);
    } else {
      formatValue(text_, values, row, TextStyle::Cast, zone_);
    }
    out_.appendString(text_);
  }

  VectorBuilder& out_;
  Type to_;
  TimeZone zone_ = TimeZone::local();
  std::string text_;
};

bool canEvolve(const Type& from, const Type& to) {
  if (from.isInterval()) return false;
  if (to.is(TypeKind::String)) return true;
  if (to.is(TypeKind::Date)) return from.is(TypeKind::String) || from.is(TypeKind::Timestamp);
  if (from.is(TypeKind::Date)) return to.is(TypeKind::Timestamp);
  return isNumberLike(to) && (isNumberLike(from) || from.is(TypeKind::String));
}

}  // namespace

std::optional<Int128> rescaleDecimal(Int128 unscaled, int64_t scale, const Type& to) {
  const int64_t moreDigits = to.scale() - std::clamp<int64_t>(scale, INT32_MIN, INT32_MAX);
  if (unscaled == 0 || moreDigits < -Type::kMaxDecimalPrecision) return 0;
  if (moreDigits < 0) unscaled = divideHalfUp(unscaled, kPowersOfTen[-moreDigits]);
  const int64_t zeros = std::max<int64_t>(moreDigits, 0);
  if (zeros > to.precision() || !fitsPrecision(unscaled, to.precision() - static_cast<int>(zeros))) return std::nullopt;
  return unscaled * kPowersOfTen[zeros];
}

ConversionStep findEvolution(const Type& from, const Type& to) {
  if (!canEvolve(from, to)) return {};
  return [to](const VectorPtr& values) -> VectorPtr {
    VectorBuilder converted(to, values->size());
    Converter converter(converted);
    for (size_t row = 0; row < values->size(); ++row) {
      if (!values->isNull(row)) converter.convert(*values, row);
      if (converted.size() == row) converted.appendNull();
    }
    return converted.finish();
  };
}

}  // namespace osmia::engine::orc
