#pragma once

// Elementary functions that agree with Java's StrictMath to the last bit, so that results print as they do in Spark.
// The C library's are a little more accurate, and would print exp(1) with other last digits.
//
// Java specifies StrictMath as the algorithms of Sun's fdlibm. The range reductions, coefficients and order of
// operations here are therefore given, and must not be simplified. Arguments at the edges, such as infinities and
// subnormals, go to the C library.

namespace osmia::engine::strict {

double exp(double x);
double log(double x);
double log10(double x);
double pow(double base, double exponent);
double cbrt(double x);
double cosh(double x);
double hypot(double x, double y);
double asin(double x);
double acos(double x);
double atan(double x);
double atan2(double y, double x);

}  // namespace osmia::engine::strict
