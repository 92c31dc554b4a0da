#include "storage/native/distinct_sketch.h"

#include <algorithm>
#include <bit>

#include "core/vector/compare.h"

namespace osmia::engine {
namespace {

constexpr int kRegisterBits = 7;

}  // namespace

void DistinctSketch::add(const VectorPtr& values) {
  // The top bits pick a register, which keeps the longest run of zeros that has followed them.
  const auto addHash = [this](uint64_t hash) {
    const auto rank = static_cast<uint8_t>(std::countl_zero(hash << kRegisterBits | 1) + 1);
    uint8_t& longest = registers_[hash >> (64 - kRegisterBits)];
    if (rank > longest) [[unlikely]]
      longest = rank;
  };
  const size_t count = values->isConstant() ? std::min<size_t>(values->size(), 1) : values->size();
  if (values->type().isNested()) {
    for (size_t row = 0; row < count; ++row) {
      if (!values->isNull(row)) addHash(hashRow(*values, row));
    }
    return;
  }
  dispatchScalar(values->type(), [&]<typename T>() {
    const Reader<T> reader(*values);
    for (size_t row = 0; row < count; ++row) {
      if (!reader.isNull(row)) addHash(hashValue(reader[row]));
    }
  });
}

void DistinctSketch::merge(const DistinctSketch& other) {
  for (size_t i = 0; i < registers_.size(); ++i) registers_[i] = std::max(registers_[i], other.registers_[i]);
}

double DistinctSketch::estimate() const {
  constexpr double kRegisters = 1 << kRegisterBits;
  constexpr double kBiasCorrection = 0.7213 / (1 + 1.079 / kRegisters);
  double sum = 0;
  for (const uint8_t rank : registers_) sum += std::ldexp(1.0, -rank);
  const double harmonic = kBiasCorrection * kRegisters * kRegisters / sum;
  // While some registers are untouched, their number is the better guide.
  const auto untouched = static_cast<double>(std::ranges::count(registers_, 0));
  return harmonic <= 2.5 * kRegisters && untouched > 0 ? kRegisters * std::log(kRegisters / untouched) : harmonic;
}

}  // namespace osmia::engine
