#include "functions/operators/constant_set.h"

#include <algorithm>
#include <bit>

#include "core/vector/compare.h"
#include "core/vector/reshape.h"
#include "functions/operators/flat_loops.h"

namespace osmia::engine {

ConstantSet::ConstantSet(VectorPtr items) : items_(std::move(items)) {
  const Selection present = rowsNotNull(items_->nullBuffer(), items_->size());
  holdsNull_ = present.size() < items_->size();
  if (!tryBuildTable(present)) buildHashSlots(present);
}

bool ConstantSet::tryBuildTable(Rows present) {
  constexpr size_t kSmallTable = size_t{1} << 16;
  constexpr size_t kBytesPerItem = 32;
  if (!items_->type().isHeldAsInteger() || present.empty()) return false;
  std::vector<int64_t> numbers;
  dispatchInteger(items_->type(), [&]<typename T>() {
    for (const uint32_t row : present) numbers.push_back(items_->at<T>(row));
  });
  const auto [least, greatest] = std::ranges::minmax(numbers);
  const auto span = static_cast<uint64_t>(greatest - least);
  if (span > kSmallTable + kBytesPerItem * numbers.size()) return false;
  least_ = least;
  table_.assign(span + 2, 0);
  for (const int64_t number : numbers) table_[number - least] = 1;
  return true;
}

template <typename Matches>
uint32_t& ConstantSet::findSlot(uint64_t hash, const Matches& matches) const {
  size_t at = hash >> hashShift_;
  while (slots_[at] != kEmpty && !matches(slots_[at])) at = (at + 1) & (slots_.size() - 1);
  return slots_[at];
}

void ConstantSet::buildHashSlots(Rows present) {
  // Mostly empty, so that the branch for a value that is not listed is easy to predict.
  slots_.assign(std::bit_ceil(4 * present.size() + 256), kEmpty);
  hashShift_ = 64 - std::countr_zero(slots_.size());
  for (const uint32_t row : present) {
    findSlot(hashRow(*items_, row), [&](uint32_t item) { return equalRows(*items_, item, *items_, row); }) = row;
  }
}

void ConstantSet::testByTable(const Vector& values, Vector& result) const {
  dispatchInteger(values.type(), [&]<typename T>() {
    mapValues<T, int8_t>(values, result, [table = table_.data(), last = table_.size() - 1, least = least_](T value) {
      return table[std::min<uint64_t>(value - least, last)];
    });
  });
}

void ConstantSet::testByHash(const Vector& values, Vector& result) const {
  if (values.type().isNested()) {
    for (size_t row = 0; row < values.size(); ++row) {
      const auto matches = [&](uint32_t item) { return equalRows(*items_, item, values, row); };
      result.mutableValues<bool>()[row] = findSlot(hashRow(values, row), matches) != kEmpty;
    }
    return;
  }
  dispatchScalar(values.type(), [&]<typename T>() {
    mapValues<T, int8_t>(values, result, [this, items = items_->values<T>()](const T& value) {
      return findSlot(hashValue(value), [&](uint32_t item) { return sqlEquals(items[item], value); }) != kEmpty;
    });
  });
}

VectorPtr ConstantSet::test(const VectorPtr& values) const {
  const VectorPtr flat = flatten(values);
  const auto result = Vector::flat(TypeKind::Boolean, flat->size());
  if (table_.empty()) {
    testByHash(*flat, *result);
  } else {
    testByTable(*flat, *result);
  }
  if (!holdsNull_) {
    result->setNulls(flat->nullBuffer());
    return result;
  }
  uint8_t* nulls = result->mutableNulls();
  for (size_t row = 0; row < flat->size(); ++row) nulls[row] = flat->isNull(row) || result->at<int8_t>(row) == 0;
  return result;
}

}  // namespace osmia::engine
