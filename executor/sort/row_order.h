#pragma once

#include "executor/execution.h"

namespace osmia::engine {

/// A sort key as a position in a batch.
struct SortColumn {
  size_t position;
  bool ascending = true;
  bool nullsFirst = true;
};
using SortColumns = std::vector<SortColumn>;

SortColumns addSortKeys(InputLayout& layout, const SortKeys& keys);

/// The plain meaning of the keys: negative, zero or positive.
int compareByKeys(const SortColumns& keys, const Batch& left, size_t leftRow, const Batch& right, size_t rightRow);

/// Normalised keys: the order of one batch's rows, as levels that are compared one after another. Numbers become
/// offsets from their least value, turned so that smaller comes first, and as many keys as fit go into the 64-bit word
/// of one level. A string or a nested value is a level of its own.
class RowOrder {
 public:
  struct Level {
    PodArray<uint64_t> words;
    VectorPtr values;  ///< In place of words. Flat; the level before it has dealt with its NULLs.
    bool ascending = true;
  };

  RowOrder(const Batch& rows, const SortColumns& keys, const StatementContext& context);

  size_t rowCount() const { return rowCount_; }
  const std::vector<Level>& levels() const { return levels_; }

  int compare(uint32_t left, uint32_t right) const {
    for (const Level& level : levels_) {
      if (level.values) {
        if (const int order = compareValues(level, left, right)) return order;
      } else if (level.words[left] != level.words[right]) {
        return level.words[left] < level.words[right] ? -1 : 1;
      }
    }
    return 0;
  }
  static int compareValues(const Level& level, uint32_t left, uint32_t right);

 private:
  /// `wordOfRow` gives signed words in the order of the values. Rows that are NULL all get the same.
  template <typename WordOfRow>
  void addWords(const WordOfRow& wordOfRow, const uint8_t* nulls, bool ascending);

  const StatementContext& context_;
  size_t rowCount_;
  std::vector<Level> levels_;
  unsigned freeBits_ = 0;
};

/// The rows in order; those that tie keep their places. Many rows are sorted on all threads.
Selection sortRows(const Batch& rows, const SortColumns& keys, const StatementContext& context);

/// What sorting so many rows takes beside the rows themselves: their words, two arrays of entries, and the result.
inline size_t bytesToSort(size_t rowCount) { return 40 * rowCount; }

}  // namespace osmia::engine
