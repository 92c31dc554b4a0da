#pragma once

#include "core/runtime/statement_context.h"
#include "core/vector/vector.h"

namespace osmia::engine {

/// One word for each row's join keys.
struct KeyWords {
  /// Whether a key is its own word, as one integer is. Otherwise the word is a hash, and a match must be verified.
  static bool areExact(const std::vector<Type>& types, const std::vector<bool>& nullsAreEqual);

  /// The keys are the first columns.
  KeyWords(const Batch& rows, const std::vector<bool>& nullsAreEqual);

  std::span<const uint64_t> words;
  Buffer storage;
  Buffer matchesNothing;  ///< 1 for a row with a NULL key; empty if there is none.
};

/// Finds the rows of a join's right side that have a word, as a chain in the order of the rows. Words from a narrow
/// range index an array; others are hashed.
class JoinIndex {
 public:
  /// With `context`, it is built on all threads.
  JoinIndex(const KeyWords& keys, const StatementContext* context);

  /// Stands for "no row". It is the number of rows.
  uint32_t end() const { return end_; }
  Selection findFirst(const KeyWords& keys) const;
  uint32_t next(uint32_t row) const { return next_[row]; }
  /// Whether every chain has just one row.
  bool isUnique() const { return isUnique_; }

  size_t memoryBytes() const { return next_.memoryBytes() + firstOfOffset_.memoryBytes() + slots_.memoryBytes(); }

 private:
  struct [[gnu::packed]] Slot {
    uint64_t word;
    uint32_t first;
  };

  void buildArray(const KeyWords& keys, uint64_t span);
  void buildHashed(const KeyWords& keys, const StatementContext* context);
  /// Returns false if the search would pass `limit`.
  bool insert(uint64_t word, uint32_t row, size_t slot, size_t limit);
  size_t homeSlot(uint64_t word) const {
    return static_cast<size_t>((hashWord(word) >> 8 & UINT32_MAX) * homeSlots_ >> 32);
  }

  uint32_t end_;
  Selection next_;
  std::atomic<bool> isUnique_ = true;
  uint64_t least_ = 0;
  Selection firstOfOffset_;  // With one more element, for all words out of range.
  size_t homeSlots_ = 0;
  PodArray<Slot> slots_;  // Searches run on past the home slots instead of wrapping, and the last slot is empty.
};

}  // namespace osmia::engine
