#pragma once

#include "core/vector/vector.h"
#include "storage/formats/text/cell_rules.h"
#include "storage/formats/text/split_rows.h"

namespace osmia::engine {

/// A cell, or an element of one, that is no value of its type.
struct Misfit {
  Cell cell;
  const Type* type;
};

/// Turns the cells of one column of one batch into a vector, a loop for each type. A collection is split into the
/// cells of its children, which are parsed in the same way.
class CellParser {
 public:
  /// The cells lie in `text` or in arena(). Strings are not copied: the vector keeps both alive.
  CellParser(const CellRules& rules, const Buffer& text, bool looksForLosses)
      : rules_(rules), text_(text), looksForLosses_(looksForLosses) {}

  Arena& arena() { return arena_; }

  /// Overwrites the cells. `depth` is the position in the nested separators.
  VectorPtr parse(const Type& type, std::span<Cell> cells, size_t depth = 0);

  /// What was read as NULL because it did not fit.
  const std::vector<Misfit>& misfits() const { return misfits_; }

  /// Whether the values lack anything that the cells held. Only a parser that looks for losses knows.
  bool hasLostData() const { return hasLostData_ || !misfits_.empty(); }

 private:
  template <typename T, typename ReadPlain, typename ReadAny>
  VectorPtr parseEach(const Type& type, std::span<const Cell> cells, ReadPlain readPlain, ReadAny readAny);
  template <typename T>
  VectorPtr parseIntegers(const Type& type, std::span<const Cell> cells);
  VectorPtr parseScalars(const Type& type, std::span<Cell> cells);
  VectorPtr parseStrings(const Type& type, std::span<Cell> cells);
  VectorPtr parseArrays(const Type& type, std::span<const Cell> cells, size_t depth);
  VectorPtr parseMaps(const Type& type, std::span<const Cell> cells, size_t depth);
  VectorPtr parseStructs(const Type& type, std::span<const Cell> cells, size_t depth);

  /// For a cell that is in no plain form, once its value is in the vector.
  void lookForLoss(const Cell& cell, const Vector& values, size_t row);
  void markNulls(std::span<Cell> cells) const;
  std::string_view unescape(std::string_view text);
  /// Takes the text before the next separator off `rest`, which is NULL once it is used up.
  Cell takePart(Cell& rest, size_t depth) const;

  const CellRules& rules_;
  const Buffer& text_;
  bool looksForLosses_;
  Arena arena_;
  std::vector<Misfit> misfits_;
  bool hasLostData_ = false;
  std::string scratch_;
};

}  // namespace osmia::engine
