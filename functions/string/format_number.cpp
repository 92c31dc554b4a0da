#include <algorithm>

#include "functions/string/decimal_digits.h"
#include "functions/string/text_functions.h"

// format_number, with the patterns of Java's DecimalFormat.

namespace osmia::engine {
namespace {

/// DecimalFormat writes no more of a double than this.
constexpr int kMostFractionDigits = 340;

struct Affixes {
  std::string prefix;
  std::string suffix;
};

struct NumberLayout {
  Affixes positive;
  Affixes negative{"-"};
  int leastWholeDigits = 1;
  int leastFractionDigits = 0;
  int mostFractionDigits = 0;
  int groupSize = 3;
  int exponentDigits = 0;  ///< 0 unless the notation is scientific.
  bool isPercent = false;
};

class PatternReader {
 public:
  explicit PatternReader(std::string_view pattern) : pattern_(pattern), rest_(pattern) {}

  NumberLayout read() {
    if (pattern_.empty()) return layout_;
    layout_.positive.prefix = readAffix();
    readNumber(take("#0,"));
    if (rest_.starts_with("E0")) layout_.exponentDigits = static_cast<int>(take("E0").size()) - 1;
    layout_.positive.suffix = readAffix();
    layout_.negative = {"-" + layout_.positive.prefix, layout_.positive.suffix};
    if (take(";").size() == 1 && !rest_.empty()) {
      layout_.negative.prefix = readAffix();
      take("#0,.E");
      layout_.negative.suffix = readAffix();
    }
    if (!rest_.empty()) throw SqlError("`{}` is not a pattern for `format_number`, such as `#,##0.00`", pattern_);
    return layout_;
  }

 private:
  std::string_view take(std::string_view characters) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(run.size());
    return run;
  }

  std::string readAffix() {
    std::string affix;
    for (bool isQuoted = false; !rest_.empty(); rest_.remove_prefix(1)) {
      const char c = rest_[0];
      if (!isQuoted && std::string_view("#0,.;").find(c) != std::string_view::npos) break;
      layout_.isPercent |= !isQuoted && c == '%';
      if (rest_.starts_with("''")) {
        rest_.remove_prefix(1);
      } else if (c == '\'') {
        isQuoted = !isQuoted;
        continue;
      }
      affix += c;
    }
    return affix;
  }

  void readNumber(std::string_view whole) {
    const size_t lastComma = whole.rfind(',');
    layout_.groupSize = lastComma == std::string_view::npos ? 0 : static_cast<int>(whole.size() - lastComma - 1);
    layout_.leastWholeDigits = static_cast<int>(std::ranges::count(whole, '0'));
    if (!rest_.starts_with('.')) return;
    rest_.remove_prefix(1);
    layout_.leastFractionDigits = static_cast<int>(take("0").size());
    layout_.mostFractionDigits = layout_.leastFractionDigits + static_cast<int>(take("#").size());
    // A pattern with a point and no 0 at all reads as if it had one next to the point.
    if (layout_.leastWholeDigits + layout_.leastFractionDigits > 0) return;
    if (whole.empty()) {
      layout_.leastFractionDigits = 1;
    } else {
      layout_.leastWholeDigits = 1;
    }
  }

  std::string_view pattern_;
  std::string_view rest_;
  NumberLayout layout_;
};

void appendDigits(std::string& out, DecimalDigits number, const NumberLayout& layout) {
  int power = 0;
  if (layout.exponentDigits > 0 && !number.digits.empty()) {
    const int wholeDigits = std::max(layout.leastWholeDigits, 1);
    number.roundHalfEven(layout.mostFractionDigits + wholeDigits - number.exponent);
    power = number.exponent - wholeDigits;
    number.exponent = wholeDigits;
  }
  number.roundHalfEven(layout.mostFractionDigits);
  const int fractionDigits = std::max(number.fractionDigitCount(), layout.leastFractionDigits);
  number.appendWhole(out, std::max(layout.leastWholeDigits, fractionDigits == 0 ? 1 : 0), layout.groupSize);
  number.appendFraction(out, fractionDigits);
  if (layout.exponentDigits > 0)
    out += fmt::format("E{}{:0{}}", power < 0 ? "-" : "", std::abs(power), layout.exponentDigits);
}

void appendNumber(std::string& out, const Vector& numbers, size_t row, const NumberLayout& layout) {
  DecimalDigits number;
  bool isInfinite = false;
  if (numbers.type().isFloatingPoint()) {
    const double value = floatingPointAt(numbers, row) * (layout.isPercent ? 100 : 1);
    if (std::isnan(value)) {
      out += "NaN";
      return;
    }
    isInfinite = std::isinf(value);
    number = isInfinite                  ? DecimalDigits{.isNegative = value < 0}
             : layout.exponentDigits > 0 ? DecimalDigits::shortest(value)
                                         : DecimalDigits::roundedExactly(value, layout.mostFractionDigits);
  } else {
    number = DecimalDigits::ofExact(numbers, row);
    number.exponent += layout.isPercent ? 2 : 0;
  }
  const Affixes& affixes = number.isNegative ? layout.negative : layout.positive;
  out += affixes.prefix;
  if (isInfinite) out += "∞";
  if (!isInfinite) appendDigits(out, std::move(number), layout);
  out += affixes.suffix;
}

VectorPtr formatNumbers(const Arguments& arguments) {
  const Vector& formats = arguments[1];
  VectorBuilder result(TypeKind::String, arguments.rowCount);
  NumberLayout layout;
  std::string text;
  for (size_t row = 0; row < arguments.rowCount; ++row) {
    if (!formats.type().is(TypeKind::String)) {
      if (formats.at<int32_t>(row) < 0) {
        result.appendNull();
        continue;
      }
      layout.leastFractionDigits = layout.mostFractionDigits = std::min(formats.at<int32_t>(row), kMostFractionDigits);
    } else if (row == 0 || formats.at<StringRef>(row) != formats.at<StringRef>(row - 1)) {
      layout = PatternReader(formats.at<StringRef>(row).view()).read();
    }
    text.clear();
    appendNumber(text, arguments[0], row, layout);
    result.appendString(text);
  }
  return result.finish();
}

ExprPtr bindFormatNumber(CallSite& site) {
  if (!site.type(0).isNumeric()) site.coerce(0, TypeKind::Double);
  if (!site.type(1).is(TypeKind::String)) site.coerce(1, TypeKind::Int);
  return site.call(TypeKind::String, kernelOf(&formatNumbers));
}

}  // namespace

void registerFormatNumberFunctions(FunctionRegistry& registry) {
  registry.addScalar(
      {.name = "format_number",
       .parameters = "number, decimals or pattern",
       .summary = "The number with commas and so many decimals, or laid out by a pattern of Java's "
                  "DecimalFormat. Halves round to even.",
       .examples = {{"format_number(1234.567, 2)", "1,234.57"}, {"format_number(0.35, '0.0%')", "35.0%"}}},
      anyArguments(2), bindFormatNumber);
}

}  // namespace osmia::engine
