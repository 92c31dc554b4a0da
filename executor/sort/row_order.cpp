#include "executor/sort/row_order.h"

#include <algorithm>
#include <bit>

#include "core/vector/compare.h"
#include "core/vector/reshape.h"
#include "executor/pipeline/slices.h"

namespace osmia::engine {

SortColumns addSortKeys(InputLayout& layout, const SortKeys& keys) {
  SortColumns columns;
  for (const SortKey& key : keys) columns.push_back({layout.add(key.value), key.ascending, key.nullsFirst});
  return columns;
}

int compareByKeys(const SortColumns& keys, const Batch& left, size_t leftRow, const Batch& right, size_t rightRow) {
  for (const SortColumn& key : keys) {
    const Vector& leftValues = *left.columns[key.position];
    const Vector& rightValues = *right.columns[key.position];
    const int order = compareRows(leftValues, leftRow, rightValues, rightRow);
    if (order == 0) continue;
    // compareRows puts NULL first and values in ascending order.
    const bool isDecidedByNull = leftValues.isNull(leftRow) || rightValues.isNull(rightRow);
    const bool keepsSign = isDecidedByNull ? key.nullsFirst : key.ascending;
    return keepsSign ? order : -order;
  }
  return 0;
}

template <typename WordOfRow>
void RowOrder::addWords(const WordOfRow& wordOfRow, const uint8_t* nulls, bool ascending) {
  const Slices slices(0, rowCount_, context_);
  std::vector<int64_t> leasts(slices.count());
  std::vector<int64_t> greatests(slices.count());
  slices.forEach("normalise keys", [&, wordOfRow, nulls](size_t slice, size_t begin, size_t end) {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    for (size_t row = begin; row < end; ++row) {
      if (nulls != nullptr && nulls[row] != 0) continue;
      least = std::min<int64_t>(least, wordOfRow(row));
      greatest = std::max<int64_t>(greatest, wordOfRow(row));
    }
    leasts[slice] = least;
    greatests[slice] = greatest;
  });
  const int64_t least = std::ranges::min(leasts);
  const int64_t greatest = std::ranges::max(greatests);
  if (least >= greatest) return;  // The key decides nothing.

  const unsigned bits = std::bit_width(static_cast<uint64_t>(greatest - least));
  const bool startsLevel = bits > freeBits_;
  if (startsLevel) {
    levels_.push_back({.words = PodArray<uint64_t>(rowCount_)});
    freeBits_ = 64;
  }
  freeBits_ -= bits;

  const auto addOffsets = [=, level = levels_.back().words.data(), shift = freeBits_](size_t, size_t begin,
                                                                                      size_t end) {
    uint64_t* __restrict words = level;
    if (startsLevel) std::fill(words + begin, words + end, 0);
    for (size_t row = begin; row < end; ++row) {
      const int64_t word = wordOfRow(row);
      const auto offset = static_cast<uint64_t>(ascending ? word - least : greatest - word);
      words[row] |= (nulls != nullptr && nulls[row] != 0 ? 0 : offset) << shift;
    }
  };
  slices.forEach("normalise keys", addOffsets);
}

RowOrder::RowOrder(const Batch& rows, const SortColumns& keys, const StatementContext& context)
    : context_(context), rowCount_(rows.rowCount) {
  for (const SortColumn& key : keys) {
    const VectorPtr column = flatten(rows.columns[key.position]);
    const uint8_t* nulls = column->nulls();
    if (nulls != nullptr) addWords([nulls](size_t row) { return nulls[row]; }, nullptr, !key.nullsFirst);
    if (!column->type().isFixedWidth()) {
      levels_.push_back({.values = column, .ascending = key.ascending});
      freeBits_ = 0;
      continue;
    }
    dispatchNumber(column->type(), [&]<typename T>() {
      const T* values = column->values<T>();
      if constexpr (std::is_floating_point_v<T>) {
        addWords([values](size_t row) { return orderedBits(values[row]); }, nulls, key.ascending);
      } else if constexpr (std::is_same_v<T, Int128>) {
        // Shifted by half a word, so that a value that fits 64 bits has 0 for its upper word.
        addWords([values](size_t row) { return static_cast<int64_t>((values[row] - INT64_MIN) >> 64); }, nulls,
                 key.ascending);
        addWords([values](size_t row) { return static_cast<int64_t>(values[row]); }, nulls, key.ascending);
      } else {
        addWords([values](size_t row) { return values[row]; }, nulls, key.ascending);
      }
    });
  }
}

int RowOrder::compareValues(const Level& level, uint32_t left, uint32_t right) {
  const int order = compareRows(*level.values, left, *level.values, right);
  return level.ascending ? order : -order;
}

}  // namespace osmia::engine
