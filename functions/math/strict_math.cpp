#include "functions/math/strict_math.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace osmia::engine::strict {
namespace {

/// A number as an unevaluated sum, for more precision than one double has.
struct Split {
  double high;
  double low;
};

constexpr Split kLn2{6.93147180369123816490e-01, 1.90821492927058770002e-10};
constexpr Split kHalfPi{std::numbers::pi / 2, 6.12323399573676603587e-17};

/// The sign, the exponent and the first 20 bits of the fraction. The algorithms state their ranges in these.
uint32_t upperWord(double x) { return static_cast<uint32_t>(std::bit_cast<uint64_t>(x) >> 32); }
double fromUpperWord(uint32_t word) { return std::bit_cast<double>(uint64_t{word} << 32); }
/// So few bits that a product of two such numbers is exact.
double shortened(double x) { return fromUpperWord(upperWord(x)); }

/// A positive normal number as significand * 2^exponent.
struct Normalized {
  double significand;  ///< From 1 to 2.
  int exponent;
  uint32_t leadingBits;  ///< The first 20 of the fraction.

  explicit Normalized(double x)
      : significand(std::bit_cast<double>(std::bit_cast<uint64_t>(x) << 12 >> 12 | std::bit_cast<uint64_t>(1.0))),
        exponent(static_cast<int>(upperWord(x) >> 20) - 1023),
        leadingBits(upperWord(x) & 0xFFFFF) {}

  void halve() {
    significand /= 2;
    ++exponent;
  }
};

/// For an exponent of -1022 to 1023.
double powerOfTwo(int exponent) { return fromUpperWord(static_cast<uint32_t>(exponent + 1023) << 20); }

bool isPositiveNormal(double x) { return x > 0 && std::isnormal(x); }

/// first + x * (second + x * (third + ...)).
template <typename... Rest>
double polynomial([[maybe_unused]] double x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return first + x * polynomial(x, rest...);
  }
}

/// The c for which exp(r) = 1 + r + r * c / (2 - c), where |r| <= ln(2) / 2.
double expCorrection(double r) {
  const double square = r * r;
  return r - square * polynomial(square, 1.66666666666666019037e-01, -2.77777777770155933842e-03,
                                 6.61375632143793436117e-05, -1.65339022054652515390e-06, 4.13813679705723846039e-08);
}

/// Takes the significand as a ratio to 1 or 1.5, whose logarithm is 2 * atanh(s).
Split preciseLog2(double x) {
  constexpr double kFactor = 9.61796693925975554329e-01;  // 2 / (3 * ln(2))
  constexpr Split kSplitFactor{9.61796700954437255859e-01, -7.02846165095275826516e-09};
  constexpr Split kLog2OfOneAndAHalf{5.84962487220764160156e-01, 1.35003920212974897128e-08};
  Normalized number(x);
  if (number.leadingBits >= 0xBB67A) number.halve();
  const bool isCentral = number.leadingBits > 0x3988E && number.leadingBits < 0xBB67A;
  const double pivot = isCentral ? 1.5 : 1;
  const Split offset = isCentral ? kLog2OfOneAndAHalf : Split{0, 0};

  const double difference = number.significand - pivot;
  const double inverseSum = 1 / (number.significand + pivot);
  const double s = difference * inverseSum;
  const double sHigh = shortened(s);
  const double sumHigh =
      fromUpperWord((upperWord(number.significand) >> 1 | 0x20000000) + (isCentral ? 0xC0000 : 0x80000));
  const double sLow = inverseSum * ((difference - sHigh * sumHigh) - sHigh * (number.significand - (sumHigh - pivot)));

  const double square = s * s;
  const double tail =
      square * square *
          polynomial(square, 5.99999999999994648725e-01, 4.28571428578550184252e-01, 3.33333329818377432918e-01,
                     2.72728123808534006489e-01, 2.30660745775561754067e-01, 2.06975017800338417784e-01) +
      sLow * (sHigh + s);
  const double seriesHigh = shortened(3 + sHigh * sHigh + tail);
  const double seriesLow = tail - ((seriesHigh - 3) - sHigh * sHigh);
  const Split product{sHigh * seriesHigh, sLow * seriesHigh + seriesLow * s};
  const double productHigh = shortened(product.high + product.low);
  const double productLow = product.low - (productHigh - product.high);
  const Split scaled{kSplitFactor.high * productHigh,
                     kSplitFactor.low * productHigh + productLow * kFactor + offset.low};
  const double high = shortened(((scaled.high + scaled.low) + offset.high) + number.exponent);
  return {high, scaled.low - (((high - number.exponent) - offset.high) - scaled.high)};
}

double preciseExp2(Split x) {
  constexpr Split kShortLn2{6.93147182464599609375e-01, -1.90465429995776804525e-09};
  const double estimate = shortened(x.low + x.high);
  const double whole = std::abs(estimate) > 0.5 ? std::round(estimate) : 0;
  x.high -= whole;
  const double fraction = shortened(x.low + x.high);
  const Split natural{fraction * kShortLn2.high,
                      (x.low - (fraction - x.high)) * std::numbers::ln2 + fraction * kShortLn2.low};
  const double r = natural.high + natural.low;
  const double lost = natural.low - (r - natural.high);
  const double c = expCorrection(r);
  return (1 - ((r * c / (c - 2) - (lost + r * lost)) - r)) * powerOfTwo(static_cast<int>(whole));
}

/// asin(s) / s - 1 for s * s = `square`, which is at most 0.25.
double asinExcess(double square) {
  return square *
         polynomial(square, 1.66666666666666657415e-01, -3.25565818622400915405e-01, 2.01212532134862925881e-01,
                    -4.00555345006794114027e-02, 7.91534994289814532176e-04, 3.47933107596021167570e-05) /
         polynomial(square, 1.0, -2.40339491173441421878e+00, 2.02094576023350569471e+00, -6.88283971605453293030e-01,
                    7.70381505559019352791e-02);
}

Split splitRoot(double square, double root) {
  const double high = shortened(root);
  return {high, (square - high * high) / (root + high)};
}

/// angle + atan(x), where |x| < 7/16.
double atanFrom(Split angle, double x) {
  const double square = x * x;
  const double fourth = square * square;
  const double odd =
      square * polynomial(fourth, 3.33333333333329318027e-01, 1.42857142725034663711e-01, 9.09088713343650656196e-02,
                          6.66107313738753120669e-02, 4.97687799461593236017e-02, 1.62858201153657823623e-02);
  const double even =
      fourth * polynomial(fourth, -1.99999999998764832476e-01, -1.11111104054623557880e-01, -7.69187620504482999495e-02,
                          -5.83357013379057348645e-02, -3.65315727442169155270e-02);
  return angle.high - ((x * (odd + even) - angle.low) - x);
}

double atanOfPositive(double x) {
  if (x < 7.0 / 16) return atanFrom({0, 0}, x);
  if (x < 11.0 / 16) return atanFrom({4.63647609000806093515e-01, 2.26987774529616870924e-17}, (2 * x - 1) / (2 + x));
  if (x < 19.0 / 16) return atanFrom({kHalfPi.high / 2, kHalfPi.low / 2}, (x - 1) / (x + 1));
  if (x < 39.0 / 16) {
    return atanFrom({9.82793723247329054082e-01, 1.39033110312309984516e-17}, (x - 1.5) / (1 + 1.5 * x));
  }
  return atanFrom(kHalfPi, -1 / x);
}

}  // namespace

double exp(double x) {
  const double magnitude = std::abs(x);
  if (!(magnitude < 708)) return std::exp(x);
  if (magnitude < 0x1p-28) return 1 + x;
  const bool needsReduction = upperWord(magnitude) > 0x3FD62E42;
  const int doublings = needsReduction ? static_cast<int>(std::numbers::log2e * x + std::copysign(0.5, x)) : 0;
  const double high = x - doublings * kLn2.high;
  const double low = doublings * kLn2.low;
  const double r = high - low;
  const double c = expCorrection(r);
  return (1 - ((low - r * c / (2 - c)) - high)) * powerOfTwo(doublings);
}

double log(double x) {
  if (!isPositiveNormal(x)) return std::log(x);
  Normalized number(x);
  if (number.leadingBits >= 0x6A09C) number.halve();
  const double f = number.significand - 1;
  const Split whole{number.exponent * kLn2.high, number.exponent * kLn2.low};
  if (number.leadingBits == 0 || number.leadingBits >= 0xFFFFE) {
    return whole.high - ((f * f * (0.5 - 0.33333333333333333 * f) - whole.low) - f);
  }
  const double s = f / (2 + f);
  const double square = s * s;
  const double fourth = square * square;
  const double tail =
      square * polynomial(fourth, 6.666666666666735130e-01, 2.857142874366239149e-01, 1.818357216161805012e-01,
                          1.479819860511658591e-01) +
      fourth * polynomial(fourth, 3.999999999940941908e-01, 2.222219843214978396e-01, 1.531383769920937332e-01);
  if (number.leadingBits < 0x6147A || number.leadingBits > 0x6B851)
    return whole.high - ((s * (f - tail) - whole.low) - f);
  const double halfSquare = 0.5 * f * f;
  return whole.high - ((halfSquare - (s * (halfSquare + tail) + whole.low)) - f);
}

double log10(double x) {
  constexpr Split kLog10Of2{3.01029995663611771306e-01, 3.69423907715893078616e-13};
  if (!isPositiveNormal(x)) return std::log10(x);
  Normalized number(x);
  if (number.exponent < 0) number.halve();
  return (number.exponent * kLog10Of2.low + std::numbers::log10e * log(number.significand)) +
         number.exponent * kLog10Of2.high;
}

double pow(double base, double exponent) {
  // Unlike C, Java has no answer for 1 to the power of NaN or infinity.
  if (std::isnan(exponent) || (std::isinf(exponent) && std::abs(base) == 1)) return std::nan("");
  if (exponent == 2) return base * base;
  if (exponent == -1) return 1 / base;
  if (exponent == 1) return base;
  if (!std::isnormal(base) || std::abs(exponent) > 0x1p31) return std::pow(base, exponent);
  if (exponent == 0.5) return std::sqrt(base);
  if (base < 0 && exponent != std::trunc(exponent)) return std::nan("");
  const Split logarithm = preciseLog2(std::abs(base));
  const double shortExponent = shortened(exponent);
  const Split product{shortExponent * logarithm.high,
                      (exponent - shortExponent) * logarithm.high + exponent * logarithm.low};
  if (std::abs(product.high + product.low) > 1021) return std::pow(base, exponent);
  const double magnitude = preciseExp2(product);
  return base < 0 && static_cast<int64_t>(exponent) % 2 != 0 ? -magnitude : magnitude;
}

double cbrt(double x) {
  if (!std::isnormal(x)) return std::cbrt(x);
  const double magnitude = std::abs(x);
  const double rough = fromUpperWord(upperWord(magnitude) / 3 + 715094163);
  const double s = 19.0 / 35 + rough * rough / magnitude * rough;
  const double better = rough * (5.0 / 14 + 45.0 / 28 / (s + 99.0 / 70 - 864.0 / 1225 / s));
  const double root = fromUpperWord(upperWord(better) + 1);
  const double quotient = magnitude / (root * root);
  return std::copysign(root + root * ((quotient - root) / (2 * root + quotient)), x);
}

double cosh(double x) {
  const double magnitude = std::abs(x);
  if (!(magnitude > std::numbers::ln2 / 2 && magnitude < 708)) return std::cosh(x);
  const double growth = exp(magnitude);
  return 0.5 * growth + 0.5 / growth;
}

double hypot(double x, double y) {
  const double longer = std::max(std::abs(x), std::abs(y));
  const double shorter = std::min(std::abs(x), std::abs(y));
  if (std::isunordered(x, y) || longer > 0x1p500 || shorter < 0x1p-500) return std::hypot(x, y);
  const double difference = longer - shorter;
  if (difference > shorter) {
    const double high = shortened(longer);
    return std::sqrt(high * high + (shorter * shorter + (longer - high) * (longer + high)));
  }
  const double twiceHigh = shortened(2 * longer);
  const double shorterHigh = shortened(shorter);
  const double rest = twiceHigh * (shorter - shorterHigh) + (2 * longer - twiceHigh) * shorter;
  return std::sqrt(twiceHigh * shorterHigh + (difference * difference + rest));
}

double asin(double x) {
  const double magnitude = std::abs(x);
  if (!(magnitude < 1)) return std::asin(x);
  if (magnitude < 0.5) return x + x * asinExcess(x * x);
  const double square = (1 - magnitude) / 2;
  const double root = std::sqrt(square);
  const double excess = asinExcess(square);
  if (upperWord(magnitude) >= 0x3FEF3333)
    return std::copysign(kHalfPi.high - (2 * (root + root * excess) - kHalfPi.low), x);
  const Split split = splitRoot(square, root);
  const double quarterPi = kHalfPi.high / 2;
  return std::copysign(quarterPi - ((2 * root * excess - (kHalfPi.low - 2 * split.low)) - (quarterPi - 2 * split.high)),
                       x);
}

double acos(double x) {
  const double magnitude = std::abs(x);
  if (!(magnitude < 1)) return std::acos(x);
  if (magnitude < 0.5) return kHalfPi.high - (x - (kHalfPi.low - x * asinExcess(x * x)));
  const double square = (1 - magnitude) / 2;
  const double root = std::sqrt(square);
  if (x < 0) return std::numbers::pi - 2 * (root + (asinExcess(square) * root - kHalfPi.low));
  const Split split = splitRoot(square, root);
  return 2 * (split.high + (asinExcess(square) * root + split.low));
}

double atan(double x) { return std::copysign(atanOfPositive(std::abs(x)), x); }

double atan2(double y, double x) {
  const double slope = std::abs(y / x);
  if (!(slope > 0x1p-59 && slope < 0x1p59)) return std::atan2(y, x);
  const double angle = atanOfPositive(slope);
  return std::copysign(x > 0 ? angle : std::numbers::pi - (angle - 2 * kHalfPi.low), y);
}

}  // namespace osmia::engine::strict
