// A plugin with one function of each kind. From the project's root:
//
//   c++ -std=c++20 -O2 -shared -fPIC -I api/include examples/plugin.cpp -o plugin.so
//   ./dev run -e "ADD LIBRARY 'plugin.so'; SELECT mask_phone('13812345678')"

#include <osmia/plugin.h>

#include <cmath>

namespace {

std::optional<std::string> maskPhone(std::string_view number) {
  if (number.size() != 11) return std::nullopt;
  return std::string(number).replace(3, 4, "****");
}

struct GeometricMean {
  double sumOfLogarithms = 0;
  int64_t count = 0;

  void add(double value) {
    if (value <= 0) throw std::domain_error("a value is not positive");
    merge({std::log(value), 1});
  }
  void merge(const GeometricMean& other) {
    sumOfLogarithms += other.sumOfLogarithms;
    count += other.count;
  }
  std::optional<double> result() const {
    if (count == 0) return std::nullopt;
    return std::exp(sumOfLogarithms / static_cast<double>(count));
  }
};

void eachDay(osmia::Emitter<int32_t, osmia::Date>& emit, osmia::Date first, osmia::Date last) {
  for (int64_t day = first.days; day <= last.days; ++day)
    emit(static_cast<int32_t>(day - first.days + 1), {static_cast<int32_t>(day)});
}

}  // namespace

OSMIA_PLUGIN(plugin) {
  plugin.addFunction(osmia::scalar<maskPhone>({.name = "mask_phone",
                                               .classNames = {"com.example.MaskPhone"},
                                               .parameters = "number",
                                               .summary = "Hides the middle of an 11-digit number; NULL for others.",
                                               .examples = {{"mask_phone('13812345678')", "138****5678"}}}));
  plugin.addFunction(osmia::aggregate<GeometricMean>({.name = "geometric_mean", .aliases = {"geomean"}}));
  plugin.addFunction(osmia::generator({.name = "each_day", .columns = {"number", "day"}}, eachDay));
}
