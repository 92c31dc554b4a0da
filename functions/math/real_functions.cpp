#include <numbers>

#include "functions/math/strict_math.h"
#include "functions/operators/flat_loops.h"
#include "functions/registry/plain_scalar.h"

// Powers, logarithms and trigonometry: functions from DOUBLE to DOUBLE.

namespace osmia::engine {
namespace {

struct RealFunction {
  const char* name;
  double (*compute)(double);
  const char* summary;
  const char* exampleArgument;
  const char* exampleResult;
  /// Hive's logarithms give NULL, not NaN or an infinity, for arguments up to this.
  std::optional<double> nullUpTo;
};

double binaryLogarithm(double x) { return strict::log(x) / std::numbers::ln2; }

double inverseHyperbolicSine(double x) { return std::isinf(x) ? x : strict::log(x + std::sqrt(x * x + 1)); }

constexpr RealFunction kRealFunctions[] = {
    {"cbrt", strict::cbrt, "The cube root.", "-27", "-3.0"},
    {"exp", strict::exp, "e to the power of x.", "0", "1.0"},
    {"expm1", [](double x) { return std::expm1(x); }, "exp(x) - 1, precise for small x.", "0", "0.0"},
    {"ln", strict::log, "The natural logarithm; NULL unless x is positive.", "1", "0.0", 0},
    {"log2", binaryLogarithm, "The logarithm to base 2; NULL unless x is positive.", "8", "3.0", 0},
    {"log10", strict::log10, "The logarithm to base 10; NULL unless x is positive.", "1000", "3.0", 0},
    {"log1p", [](double x) { return std::log1p(x); }, "ln(1 + x), precise for small x.", "0", "0.0", -1},
    {"rint", [](double x) { return std::rint(x); }, "The nearest whole DOUBLE; halves go to the even one.", "2.5",
     "2.0"},
    {"sin", [](double x) { return std::sin(x); }, "The sine of an angle in radians.", "pi() / 2", "1.0"},
    {"cos", [](double x) { return std::cos(x); }, "The cosine of an angle in radians.", "pi()", "-1.0"},
    {"tan", [](double x) { return std::tan(x); }, "The tangent of an angle in radians.", "0", "0.0"},
    {"cot", [](double x) { return 1 / std::tan(x); }, "1 / tan(x).", "1", "0.6420926159343306"},
    {"sec", [](double x) { return 1 / std::cos(x); }, "1 / cos(x).", "0", "1.0"},
    {"csc", [](double x) { return 1 / std::sin(x); }, "1 / sin(x).", "pi() / 2", "1.0"},
    {"asin", strict::asin, "The angle in radians whose sine is x.", "1", "1.5707963267948966"},
    {"acos", strict::acos, "The angle in radians whose cosine is x.", "1", "0.0"},
    {"atan", strict::atan, "The angle in radians whose tangent is x.", "1", "0.7853981633974483"},
    {"sinh", [](double x) { return std::sinh(x); }, "The hyperbolic sine.", "0", "0.0"},
    {"cosh", strict::cosh, "The hyperbolic cosine.", "0", "1.0"},
    {"tanh", [](double x) { return std::tanh(x); }, "The hyperbolic tangent.", "100", "1.0"},
    {"asinh", inverseHyperbolicSine, "The inverse of sinh.", "0", "0.0"},
    {"acosh", [](double x) { return strict::log(x + std::sqrt(x * x - 1)); }, "The inverse of cosh.", "1", "0.0"},
    {"atanh", [](double x) { return (std::log1p(x) - std::log1p(-x)) / 2; }, "The inverse of tanh.", "1", "Infinity"},
    {"degrees", [](double x) { return x * (180 / std::numbers::pi); }, "Radians as degrees.", "pi()", "180.0"},
    {"radians", [](double x) { return x * (std::numbers::pi / 180); }, "Degrees as radians.", "180",
     "3.141592653589793"},
};

void addRealFunction(FunctionRegistry& registry, const RealFunction& function) {
  const auto loop = [&function](const Vector& input, Vector& result) {
    mapValues<double>(input, result, function.compute);
    if (function.nullUpTo) setNullsWhere<double>(input, result, [&](double x) { return x <= *function.nullUpTo; });
  };
  const std::string example = std::string(function.name) + '(' + function.exampleArgument + ')';
  registry.addScalar({.name = function.name,
                      .parameters = "x",
                      .summary = function.summary,
                      .examples = {{example, function.exampleResult}}},
                     {{TypeKind::Double}},
                     [loop](CallSite& site) { return callOnValues(site, TypeKind::Double, loop); });
}

ExprPtr bindSquareRoot(CallSite& site) {
  return callOnValues(site, TypeKind::Double, [](const Vector& input, Vector& result) {
    mapValues<double>(input, result, [](double x) { return std::sqrt(x); });
  });
}

ExprPtr bindLogarithm(CallSite& site) {
  if (site.size() == 1) return site.invoke("ln", {site[0]});
  return bindPlain(site, [](double base, double x) -> std::optional<double> {
    if (base <= 0 || x <= 0) return std::nullopt;
    return strict::log(x) / strict::log(base);
  });
}

/// Adding 0.0 turns -0.0 into 0.0.
double angleOfPoint(double y, double x) { return strict::atan2(y + 0.0, x + 0.0); }

ScalarBinder constantBinder(double value) {
  return [value](CallSite&) { return Expr::literal(Value::floating(value)); };
}

}  // namespace

void registerRealFunctions(FunctionRegistry& registry) {
  for (const RealFunction& function : kRealFunctions) addRealFunction(registry, function);
  registry.addScalar({.name = "sqrt",
                      .parameters = "x",
                      .summary = "The square root; NaN for a negative number.",
                      .examples = {{"sqrt(16)", "4.0"}}},
                     {{TypeKind::Double}}, bindSquareRoot);
  registry.addScalar({.name = "log",
                      .parameters = "[base, ]x",
                      .summary = "The logarithm, to base e by default; NULL unless the arguments are positive.",
                      .examples = {{"log(2, 1024)", "10.0"}}},
                     {.types = {TypeKind::Double, TypeKind::Double}, .leastArguments = 1}, bindLogarithm);
  registry.addScalar<strict::pow>({.name = "pow",
                                   .aliases = {"power"},
                                   .parameters = "base, exponent",
                                   .summary = "The base to the power of the exponent, as a DOUBLE.",
                                   .examples = {{"pow(2, 10)", "1024.0"}}});
  registry.addScalar<angleOfPoint>({.name = "atan2",
                                    .parameters = "y, x",
                                    .summary = "The angle in radians from the x axis to the point (x, y).",
                                    .examples = {{"atan2(0, -1)", "3.141592653589793"}}});
  registry.addScalar<strict::hypot>({.name = "hypot",
                                     .parameters = "a, b",
                                     .summary = "sqrt(a * a + b * b), without overflow along the way.",
                                     .examples = {{"hypot(3, 4)", "5.0"}}});
  registry.addScalar({.name = "e", .summary = "Euler's number.", .examples = {{"e()", "2.718281828459045"}}}, {},
                     constantBinder(std::numbers::e));
  registry.addScalar({.name = "pi",
                      .summary = "The ratio of a circle's circumference to its diameter.",
                      .examples = {{"pi()", "3.141592653589793"}}},
                     {}, constantBinder(std::numbers::pi));
}

}  // namespace osmia::engine
