#pragma once

#include <string>

#include "core/vector/vector.h"

namespace osmia::engine {

/// A finite number as decimal digits, for the functions that lay numbers out: 0.DIGITS times 10 to the `exponent`.
struct DecimalDigits {
  bool isNegative = false;
  std::string digits;  ///< With no zero at either end, so none at all for 0.
  int exponent = 0;

  /// The fewest digits that identify a double, which are the ones that Java prints.
  static DecimalDigits shortest(double value);
  /// A double at a number of fraction digits, with halves told by its exact binary value and rounded to even.
  static DecimalDigits roundedExactly(double value, int fractionDigits);
  /// One row of an integer or DECIMAL vector.
  static DecimalDigits ofExact(const Vector& numbers, size_t row);

  void roundHalfUp(int fractionDigits);
  void roundHalfEven(int fractionDigits);

  int wholeDigitCount() const { return digits.empty() ? 0 : std::max(exponent, 0); }
  int fractionDigitCount() const {
    return digits.empty() ? 0 : std::max(static_cast<int>(digits.size()) - exponent, 0);
  }
  /// The digit for 10 to the `power`.
  char digitAt(int power) const;

  /// The digits before the point, at least `leastDigits` of them, with commas unless `groupSize` is 0.
  void appendWhole(std::string& out, int leastDigits, int groupSize) const;
  /// A point and so many digits; nothing for none.
  void appendFraction(std::string& out, int count) const;
};

/// One row of a FLOAT or DOUBLE vector.
double floatingPointAt(const Vector& numbers, size_t row);

}  // namespace osmia::engine
