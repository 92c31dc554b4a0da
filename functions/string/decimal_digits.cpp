#include "functions/string/decimal_digits.h"

#include <charconv>

#include "core/text/format_value.h"

namespace osmia::engine {
namespace {

/// From `-12.50` or `1.25e+01`.
DecimalDigits parseDigits(std::string_view text) {
  DecimalDigits number{.isNegative = text[0] == '-'};
  if (const size_t mark = text.find('e'); mark != std::string_view::npos) {
    std::from_chars(text.data() + mark + (text[mark + 1] == '+' ? 2 : 1), text.data() + text.size(), number.exponent);
    text = text.substr(0, mark);
  }
  bool isFraction = false;
  for (const char c : text.substr(number.isNegative ? 1 : 0)) {
    if (c == '.') {
      isFraction = true;
    } else if (c == '0' && number.digits.empty()) {
      number.exponent -= isFraction ? 1 : 0;
    } else {
      number.digits += c;
      number.exponent += isFraction ? 0 : 1;
    }
  }
  number.digits.erase(number.digits.find_last_not_of('0') + 1);
  return number;
}

void cut(DecimalDigits& number, int fractionDigits, bool roundsUp) {
  const int kept = number.exponent + fractionDigits;
  std::string& digits = number.digits;
  if (kept >= static_cast<int>(digits.size())) return;
  digits.resize(std::max(kept, 0));
  digits.erase(digits.find_last_not_of(roundsUp ? '9' : '0') + 1);
  if (!roundsUp) return;
  if (digits.empty()) {
    digits = "0";
    ++number.exponent;
  }
  ++digits.back();
}

bool isHalfWay(const DecimalDigits& number, int fractionDigits) {
  return number.fractionDigitCount() == fractionDigits + 1 && number.digits.back() == '5';
}

}  // namespace

DecimalDigits DecimalDigits::shortest(double value) {
  char text[32];
  return parseDigits({text, std::to_chars(text, std::end(text), value, std::chars_format::scientific).ptr});
}

DecimalDigits DecimalDigits::roundedExactly(double value, int fractionDigits) {
  DecimalDigits number = shortest(value);
  if (isHalfWay(number, fractionDigits)) {
    constexpr int kEnoughDigits = 64;
    char text[kEnoughDigits + 16];
    const char* end = std::to_chars(text, std::end(text), value, std::chars_format::scientific, kEnoughDigits).ptr;
    number = parseDigits({text, end});
  }
  number.roundHalfEven(fractionDigits);
  return number;
}

DecimalDigits DecimalDigits::ofExact(const Vector& numbers, size_t row) {
  const Type& type = numbers.type();
  const Int128 unscaled = type.isHeldAsInteger()
                              ? dispatchInteger(type, [&]<typename T>() -> Int128 { return numbers.at<T>(row); })
                              : numbers.at<Int128>(row);
  std::string text;
  formatDecimal(text, unscaled, 0);
  DecimalDigits number = parseDigits(text);
  if (type.is(TypeKind::Decimal)) number.exponent -= type.scale();
  return number;
}

void DecimalDigits::roundHalfUp(int fractionDigits) { cut(*this, fractionDigits, digitAt(-fractionDigits - 1) >= '5'); }

void DecimalDigits::roundHalfEven(int fractionDigits) {
  if (!isHalfWay(*this, fractionDigits)) return roundHalfUp(fractionDigits);
  cut(*this, fractionDigits, digitAt(-fractionDigits) % 2 != 0);
}

char DecimalDigits::digitAt(int power) const {
  const int index = exponent - 1 - power;
  return index >= 0 && index < static_cast<int>(digits.size()) ? digits[index] : '0';
}

void DecimalDigits::appendWhole(std::string& out, int leastDigits, int groupSize) const {
  for (int power = std::max(wholeDigitCount(), leastDigits) - 1; power >= 0; --power) {
    out += digitAt(power);
    if (groupSize > 0 && power > 0 && power % groupSize == 0) out += ',';
  }
}

void DecimalDigits::appendFraction(std::string& out, int count) const {
  if (count > 0) out += '.';
  for (int place = 1; place <= count; ++place) out += digitAt(-place);
}

double floatingPointAt(const Vector& numbers, size_t row) {
  return numbers.type().is(TypeKind::Float) ? numbers.at<float>(row) : numbers.at<double>(row);
}

}  // namespace osmia::engine
