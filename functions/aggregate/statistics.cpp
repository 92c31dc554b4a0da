#include "functions/registry/plain_aggregate.h"

// Variance, covariance and what follows from them. Sums of squares are kept around the running mean (Welford, and
// Pébay for merging), so large values with small differences lose nothing.

namespace osmia::engine {
namespace {

using Result = std::optional<double>;

Result ratio(double numerator, double denominator) {
  return denominator > 0 || std::isnan(denominator) ? Result(numerator / denominator) : std::nullopt;
}

Result root(Result square) { return square ? Result(std::sqrt(*square)) : std::nullopt; }

struct Spread {
  double count = 0;
  double mean = 0;
  double squares = 0;  ///< The sum of (value - mean)^2.

  void add(double value) {
    const double delta = value - mean;
    const double shift = delta / ++count;
    mean += shift;
    squares += delta * (delta - shift);
  }

  void merge(const Spread& other) {
    if (other.count == 0) return;
    if (count == 0) {
      *this = other;
      return;
    }
    const double delta = other.mean - mean;
    const double shift = delta / (count + other.count);
    mean += shift * other.count;
    squares = squares + other.squares + delta * shift * count * other.count;
    count += other.count;
  }
};

/// The spread, with the sums of third and fourth powers.
struct Shape {
  Spread spread;
  double cubes = 0;
  double fourths = 0;

  void add(double value) {
    const double delta = value - spread.mean;
    spread.add(value);
    const double shift = delta / spread.count;
    const double shiftSquared = shift * shift;
    cubes = cubes - 3 * shift * spread.squares + delta * (delta * delta - shiftSquared);
    fourths = fourths - 4 * shift * cubes - 6 * shiftSquared * spread.squares +
              delta * (delta * (delta * delta) - shift * shiftSquared);
  }

  void merge(const Shape& other) {
    const double mine = spread.count;
    const double theirs = other.spread.count;
    if (theirs == 0) return;
    const double delta = other.spread.mean - spread.mean;
    const double shift = delta / (mine + theirs);
    const double weight = shift * shift * delta * mine * theirs;
    fourths += other.fourths + weight * shift * (mine * mine - mine * theirs + theirs * theirs) +
               6 * shift * shift * (mine * mine * other.spread.squares + theirs * theirs * spread.squares) +
               4 * shift * (mine * other.cubes - theirs * cubes);
    cubes +=
        other.cubes + weight * (mine - theirs) + 3 * shift * (mine * other.spread.squares - theirs * spread.squares);
    spread.merge(other.spread);
  }
};

/// The spreads of y and x, and how they vary together.
struct JointSpread {
  Spread y;
  Spread x;
  double products = 0;  ///< The sum of (y - mean of y) * (x - mean of x).

  void add(double yValue, double xValue) {
    const double yDelta = yValue - y.mean;
    y.add(yValue);
    x.add(xValue);
    products += yDelta * (xValue - x.mean);
  }

  void merge(const JointSpread& other) {
    if (other.y.count == 0) return;
    const double xShift = (other.x.mean - x.mean) / (y.count + other.y.count);
    products = products + other.products + (other.y.mean - y.mean) * xShift * y.count * other.y.count;
    y.merge(other.y);
    x.merge(other.x);
  }
};

/// A plain aggregate that reads one result off some sums. All that share the sums share their compiled loops.
template <typename Sums>
struct Statistic : Sums {
  using Compute = Result (*)(const Sums&);

  Compute compute = nullptr;

  Result result() const { return compute(*this); }
};

template <typename Sums>
void addStatistic(FunctionRegistry& registry, std::vector<std::string> names, const char* summary,
                  const char* exampleResult, typename Statistic<Sums>::Compute compute) {
  constexpr bool kTakesPairs = std::is_same_v<Sums, JointSpread>;
  const char* exampleInput =
      kTakesPairs ? "(y, x) FROM VALUES (1, 0), (3, 1), (5, 2) AS t(y, x)" : "(x) FROM VALUES (1), (3), (5) AS t(x)";
  registry.addAggregate({.name = names[0],
                         .isOrderSensitive = false,
                         .aliases = {names.begin() + 1, names.end()},
                         .parameters = kTakesPairs ? "y, x" : "x",
                         .summary = summary,
                         .examples = {{names[0] + exampleInput, exampleResult}}},
                        {CallShape<decltype(&Sums::add)>::parameterTypes()}, [compute](CallSite& site) {
                          return bindPlainAggregate(site, TypeKind::Double, Statistic<Sums>{{}, compute});
                        });
}

Result sampleVariance(const Spread& spread) { return ratio(spread.squares, spread.count - 1); }
Result populationVariance(const Spread& spread) { return ratio(spread.squares, spread.count); }

Result skewness(const Shape& shape) {
  const double squares = shape.spread.squares;
  return ratio(std::sqrt(shape.spread.count) * shape.cubes, std::sqrt(squares * squares * squares));
}

Result excessKurtosis(const Shape& shape) {
  const Result kurtosis = ratio(shape.spread.count * shape.fourths, shape.spread.squares * shape.spread.squares);
  return kurtosis ? Result(*kurtosis - 3) : std::nullopt;
}

Result correlation(const JointSpread& sums) { return ratio(sums.products, std::sqrt(sums.y.squares * sums.x.squares)); }
Result slope(const JointSpread& sums) { return ratio(sums.products, sums.x.squares); }

Result intercept(const JointSpread& sums) {
  const Result rise = slope(sums);
  return rise ? Result(sums.y.mean - *rise * sums.x.mean) : std::nullopt;
}

Result determination(const JointSpread& sums) {
  if (sums.x.squares == 0) return std::nullopt;
  const double r = correlation(sums).value_or(1);
  return r * r;
}

Result unlessEmpty(const JointSpread& sums, double value) { return sums.x.count > 0 ? Result(value) : std::nullopt; }

/// The mean of one argument over the rows that have the other too.
AggregateBinder pairedMeanBinder(size_t index) {
  return [index](CallSite& site) {
    const ExprPtr isPaired = site.invoke("isnotnull", {site[1 - index]});
    return bindAggregateCall("avg", {site.invoke("if", {isPaired, site[index], Expr::literal(Value())})},
                             site.context());
  };
}

void registerSpreads(FunctionRegistry& registry) {
  addStatistic<Spread>(registry, {"var_samp", "variance"}, "The sample variance; NULL for fewer than two values.",
                       "4.0", sampleVariance);
  addStatistic<Spread>(registry, {"var_pop"}, "The population variance.", "2.6666666666666665", populationVariance);
  addStatistic<Spread>(registry, {"stddev_samp", "stddev", "std"},
                       "The sample standard deviation; NULL for fewer than two values.", "2.0",
                       [](const Spread& spread) { return root(sampleVariance(spread)); });
  addStatistic<Spread>(registry, {"stddev_pop"}, "The population standard deviation.", "1.632993161855452",
                       [](const Spread& spread) { return root(populationVariance(spread)); });
  addStatistic<Shape>(registry, {"skewness"}, "How lopsided the values are; NULL if they do not vary.", "0.0",
                      skewness);
  addStatistic<Shape>(registry, {"kurtosis"},
                      "The excess kurtosis, which is 0 for a normal distribution; NULL if the values do not vary.",
                      "-1.5", excessKurtosis);
}

void registerJointSpreads(FunctionRegistry& registry) {
  const auto add = [&](const char* name, const char* summary, const char* example,
                       Result (*compute)(const JointSpread&)) {
    addStatistic<JointSpread>(registry, {name}, summary, example, compute);
  };
  add("covar_pop", "The population covariance.", "1.3333333333333333",
      [](const JointSpread& sums) { return ratio(sums.products, sums.x.count); });
  add("covar_samp", "The sample covariance; NULL for fewer than two pairs.", "2.0",
      [](const JointSpread& sums) { return ratio(sums.products, sums.x.count - 1); });
  add("corr", "Pearson's correlation; NULL if either value does not vary.", "1.0", correlation);
  add("regr_slope", "The slope of the least-squares line; NULL if x does not vary.", "2.0", slope);
  add("regr_intercept", "The y of the least-squares line at x = 0; NULL if x does not vary.", "1.0", intercept);
  add("regr_r2", "The share of the variance of y that the least-squares line explains.", "1.0", determination);
  add("regr_sxx", "The sum of the squared distances of x from its mean.", "2.0",
      [](const JointSpread& sums) { return unlessEmpty(sums, sums.x.squares); });
  add("regr_syy", "The sum of the squared distances of y from its mean.", "8.0",
      [](const JointSpread& sums) { return unlessEmpty(sums, sums.y.squares); });
  add("regr_sxy", "The sum of the products of the distances of x and y from their means.", "4.0",
      [](const JointSpread& sums) { return unlessEmpty(sums, sums.products); });
}

}  // namespace

void registerStatisticalAggregates(FunctionRegistry& registry) {
  registerSpreads(registry);
  registerJointSpreads(registry);
  registry.addAggregate({.name = "regr_count",
                         .isOrderSensitive = false,
                         .parameters = "y, x",
                         .summary = "The number of rows in which neither is NULL. The other functions of y and x "
                                    "look only at these rows.",
                         .examples = {{"regr_count(y, x) FROM VALUES (1, 2), (NULL, 4) AS t(y, x)", "1"}}},
                        {{TypeKind::Double, TypeKind::Double}},
                        [](CallSite& site) { return bindAggregateCall("count", site.arguments(), site.context()); });
  registry.addAggregate({.name = "regr_avgx",
                         .isOrderSensitive = false,
                         .parameters = "y, x",
                         .summary = "The mean of x over the rows in which neither is NULL.",
                         .examples = {{"regr_avgx(y, x) FROM VALUES (1, 2), (NULL, 4) AS t(y, x)", "2.0"}}},
                        anyArguments(2), pairedMeanBinder(1));
  registry.addAggregate({.name = "regr_avgy",
                         .isOrderSensitive = false,
                         .parameters = "y, x",
                         .summary = "The mean of y over the rows in which neither is NULL.",
                         .examples = {{"regr_avgy(y, x) FROM VALUES (1, 2), (3, NULL) AS t(y, x)", "1.0"}}},
                        anyArguments(2), pairedMeanBinder(0));
}

}  // namespace osmia::engine
