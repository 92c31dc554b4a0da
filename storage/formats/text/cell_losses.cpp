#include "storage/formats/text/cell_losses.h"

#include <algorithm>
#include <limits>

#include "core/text/format_value.h"

namespace osmia::engine {
namespace {

bool areAllDigits(std::string_view text) { return std::ranges::all_of(text, isDigit); }

std::string_view withoutFractionZeros(std::string_view text) {
  const size_t point = text.find('.');
  if (point == std::string_view::npos || !areAllDigits(text.substr(point + 1))) return text;
  const size_t last = text.find_last_not_of('0');
  return text.substr(0, last == point ? point : last + 1);
}

/// Whether it is a number with no exponent and so few digits that the type gives them all back.
bool isShortNumber(std::string_view text, const Type& type) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const size_t point = std::min(text.find('.'), text.size());
  const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  const size_t mostDigits =
      type.is(TypeKind::Float) ? std::numeric_limits<float>::digits10 : std::numeric_limits<double>::digits10;
  return point + fraction.size() <= mostDigits && areAllDigits(text.substr(0, point)) && areAllDigits(fraction);
}

}  // namespace

bool keepsAllOf(std::string_view text, const Vector& values, size_t row, const TimeZone& zone, std::string& scratch) {
  const Type& type = values.type();
  if (type.isFloatingPoint() && isShortNumber(withoutFractionZeros(text), type)) return true;
  scratch.clear();
  formatValue(scratch, values, row, TextStyle::Hive, zone);
  return text == scratch || (!type.isInteger() && withoutFractionZeros(text) == withoutFractionZeros(scratch));
}

}  // namespace osmia::engine
