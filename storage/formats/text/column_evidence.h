#pragma once

#include "storage/formats/text/cell_rules.h"
#include "storage/formats/text/split_rows.h"
#include "storage/formats/text/text_chunk.h"

namespace osmia::engine {

/// What the cells of one CSV column say about its type. The order in which they are seen does not matter.
class ColumnEvidence {
 public:
  /// The first cell that makes a string of a column that is mostly numbers.
  struct Doubt {
    TextPlace place;
    std::string text;
    std::string advice;
  };

  ColumnEvidence(const CellRules& rules, bool prefersDates) : rules_(&rules), prefersDates_(prefersDates) {}

  void examine(std::span<const Cell> cells, const std::function<TextPlace(const Cell&)>& placeOf);
  void merge(const ColumnEvidence& other);

  /// Whether it is plainly a string, so that more cells would tell nothing.
  bool isSettled() const { return (kinds_ & kCode) != 0 || textCount_ > numberCount_ + kTextsTolerated; }
  Type type() const;
  std::optional<Doubt> doubt() const;

 private:
  /// A bit for each kind of cell.
  enum Kind : uint16_t {
    kNull = 0,
    kInt = 1,
    kBigInt = 2,
    kLongInteger = 4,
    kDouble = 8,
    kBoolean = 16,
    kDate = 32,
    kTimestamp = 64,
    kWordForNull = 128,
    kNumberInOtherStyle = 256,
    kText = 512,
    /// Digits that a number would not keep.
    kCode = 1024,
  };
  static constexpr uint16_t kNumbers = kInt | kBigInt | kLongInteger | kDouble;
  static constexpr size_t kTextsTolerated = 8;

  std::string adviseOn(Kind kind, std::string_view text) const;
  Kind classify(std::string_view text);
  std::optional<Kind> classifyNumber(std::string_view text);
  std::optional<Kind> classifyTime(std::string_view text) const;
  bool hasOnly(int kinds) const { return (kinds_ & ~kinds) == 0; }

  const CellRules* rules_;
  bool prefersDates_;
  uint16_t kinds_ = 0;
  int mostDigits_ = 0;
  size_t numberCount_ = 0;
  size_t textCount_ = 0;
  std::optional<Doubt> firstDoubt_;
};

}  // namespace osmia::engine
