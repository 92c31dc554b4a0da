#include "executor/aggregate/direct_group_index.h"

#include <algorithm>
#include <bit>

#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

constexpr uint32_t kUnknown = UINT32_MAX;
constexpr unsigned kMostBits = 20;

}  // namespace

/// Returns false if a value lies outside its range.
bool DirectGroupIndex::findCells(std::span<const VectorPtr> columns, size_t rowCount,
                                 uint32_t* __restrict cells) const {
  if (groupOfCell_.empty()) return false;
  std::fill_n(cells, rowCount, 0);
  for (size_t i = 0; i < columns.size(); ++i) {
    const unsigned bits = ranges_[i].bits;
    const uint8_t* __restrict nulls = columns[i]->nulls();
    const bool fits = dispatchInteger(columns[i]->type(), [&]<typename T>() {
      using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
      const T* __restrict values = columns[i]->values<T>();
      const auto base = static_cast<Word>(ranges_[i].base);
      Word allBits = 0;  // A value at the base would pass for NULL, so the offset less one must fit as well.
      if (nulls == nullptr) {
        for (size_t row = 0; row < rowCount; ++row) {
          const Word offset = static_cast<Word>(values[row]) - base;
          allBits |= offset | (offset - 1);
          cells[row] = cells[row] << bits | static_cast<uint32_t>(offset);
        }
      } else {
        for (size_t row = 0; row < rowCount; ++row) {
          const Word isValue = static_cast<Word>(nulls[row]) - 1;
          const Word offset = static_cast<Word>(values[row]) - base;
          allBits |= (offset | (offset - 1)) & isValue;
          cells[row] = cells[row] << bits | static_cast<uint32_t>(offset & isValue);
        }
      }
      return allBits >> bits == 0;
    });
    if (!fits) return false;
  }
  return true;
}

bool DirectGroupIndex::widenRanges(std::span<const VectorPtr> columns, size_t rowCount) {
  constexpr size_t kCellsPerRowSeen = 16;  // Clearing the array must not cost more than it can save.
  ranges_.resize(columns.size());
  groupOfCell_.clear();
  size_t totalBits = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    KeyRange& range = ranges_[i];
    dispatchInteger(columns[i]->type(), [&]<typename T>() {
      const Reader<T> values(*columns[i]);
      for (size_t row = 0; row < rowCount; ++row) {
        if (values.isNull(row)) continue;
        range.least = std::min<int64_t>(range.least, values[row]);
        range.greatest = std::max<int64_t>(range.greatest, values[row]);
      }
    });
    const uint64_t span = range.least > range.greatest ? 0 : static_cast<uint64_t>(range.greatest - range.least);
    isTooWide_ |= span >> kMostBits != 0;
    range.bits = std::bit_width(span + 1);
    // The spare room lies half on each side, so that keys that creep up or down seldom leave it.
    range.base = isTooWide_ ? 0 : range.least - 1 - static_cast<int64_t>(((uint64_t{1} << range.bits) - 2 - span) / 2);
    totalBits += range.bits;
  }
  isTooWide_ |= totalBits > kMostBits;
  if (isTooWide_ || (size_t{1} << totalBits) > rowsSeen_ * kCellsPerRowSeen) return false;
  groupOfCell_.assign(size_t{1} << totalBits, kUnknown);
  rowsSeen_ = 0;
  return true;
}

bool DirectGroupIndex::insert(std::span<const VectorPtr> columns, size_t rowCount, uint32_t* __restrict groups,
                              PackedKeyTable& table) {
  if (isTooWide_) return false;
  rowsSeen_ += rowCount;
  Selection cellList(rowCount);
  uint32_t* __restrict cells = cellList.data();
  if (!findCells(columns, rowCount, cells) && !(widenRanges(columns, rowCount) && findCells(columns, rowCount, cells)))
    return false;

  uint32_t* __restrict groupOfCell = groupOfCell_.data();
  uint32_t allBits = 0;
  for (size_t row = 0; row < rowCount; ++row) {
    groups[row] = groupOfCell[cells[row]];
    allBits |= groups[row];  // kUnknown has every bit set, and no group has the top one.
  }
  if (allBits != kUnknown) return true;

  Selection unknown(rowCount);
  uint32_t* unknownRows = unknown.data();
  size_t unknownCount = 0;
  for (uint32_t row = 0; row < rowCount; ++row) {
    unknownRows[unknownCount] = row;
    unknownCount += groups[row] == kUnknown ? 1 : 0;
  }
  unknown.resize(unknownCount);
  Selection found(unknownCount);
  table.insert(take({{columns.begin(), columns.end()}}, unknown).columns, unknownCount, found.data());
  for (size_t i = 0; i < unknownCount; ++i) {
    groups[unknown[i]] = found[i];
    groupOfCell[cells[unknown[i]]] = found[i];
  }
  return true;
}

}  // namespace osmia::engine
