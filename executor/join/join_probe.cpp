#include <algorithm>
#include <utility>

#include "core/vector/reshape.h"
#include "executor/join/join_table.h"

namespace osmia::engine {
namespace {

class JoinProbe final : public Consumer {
 public:
  JoinProbe(JoinTable& table, const StatementContext& context, Consumer& next)
      : table_(table), shape_(table.shape()), end_(table.index().end()), context_(context), next_(next) {
    const bool hasTest = !conjunctsOf(shape_.residual).empty() || !conjunctsOf(shape_.markTest).empty();
    if (!hasTest) return;
    // The pairs' row numbers come through the filter as two more columns.
    std::vector<ColumnId> layout = shape_.pairLayout;
    layout.insert(layout.end(), {kLeftRow, kRightRow});
    test_.emplace(Exprs{shape_.residual, Expr::column(kLeftRow, TypeKind::Int), Expr::column(kRightRow, TypeKind::Int),
                        shape_.markTest},
                  layout, context);
  }

  void push(const Batch& left) override {
    const KeyWords keys(left, shape_.nullsAreEqual);
    Selection firsts = table_.index().findFirst(keys);
    const bool needsOnlyOneMatch =
        shape_.kind == JoinKind::Semi || shape_.kind == JoinKind::Anti || shape_.kind == JoinKind::Mark;
    if (!test_ && table_.index().isUnique() && !needsOnlyOneMatch) return joinUnique(left, std::move(firsts));

    outcomes_.assign(left.rowCount, kNoMatch);
    if (!test_ && needsOnlyOneMatch) {
      std::ranges::transform(firsts, outcomes_.begin(),
                             [end = end_](uint32_t first) { return first != end ? kMatch : kNoMatch; });
    } else if (needsOnlyOneMatch) {
      findOneMatchEach(left, firsts);
    } else {
      outputsPairs() ? joinAllPairs(left, firsts) : matchRightRows(left, firsts);
    }
    if (shape_.kind == JoinKind::Mark) return pushMarked(left, keys);
    if (shape_.kind == JoinKind::Semi || shape_.kind == JoinKind::Anti || shape_.padsRight)
      pushWithOutcome(left, shape_.kind == JoinKind::Semi ? kMatch : kNoMatch);
  }

 private:
  static constexpr ColumnId kLeftRow = UINT32_MAX;
  static constexpr ColumnId kRightRow = UINT32_MAX - 1;
  // Ordered so that the OR of several outcomes is their maximum.
  static constexpr uint8_t kNoMatch = 0;
  static constexpr uint8_t kUnknown = 1;
  static constexpr uint8_t kMatch = 2;

  bool outputsPairs() const { return shape_.kind <= JoinKind::Full || shape_.kind == JoinKind::Single; }

  /// The usual join to a key: each left row has one match or none, and mostly stays where it is.
  void joinUnique(const Batch& left, Selection rights) {
    if (shape_.padsRight && shape_.kind != JoinKind::Full)
      return pushPairs(pickColumns(left, shape_.leftOutput), rights);
    const Selection lefts(left.rowCount);
    const Selection matches(left.rowCount);
    uint32_t* __restrict leftRows = lefts.data();
    uint32_t* __restrict rightRows = matches.data();
    const uint32_t* __restrict firsts = rights.data();
    const uint32_t end = end_;
    size_t count = 0;
    for (uint32_t row = 0; row < left.rowCount; ++row) {
      leftRows[count] = row;
      rightRows[count] = firsts[row];
      count += firsts[row] != end ? 1 : 0;
    }
    table_.markMatched({rightRows, count});
    if (!outputsPairs()) return;
    const Batch kept = pickColumns(left, shape_.leftOutput);
    if (count == left.rowCount || shape_.padsRight) return pushPairs(kept, rights);
    if (count > 0) pushPairs(take(kept, {leftRows, count}), {rightRows, count});
  }

  void joinAllPairs(const Batch& left, const Selection& firsts) {
    const JoinIndex& index = table_.index();
    for (uint32_t row = 0; row < left.rowCount; ++row) {
      for (uint32_t right = firsts[row]; right != end_; right = index.next(right)) addPair(left, row, right);
    }
    flushPairs(left);
  }

  /// Each left row needs only one match, so its chain is tried in rounds of growing length.
  void findOneMatchEach(const Batch& left, const Selection& cursors) {
    const JoinIndex& index = table_.index();
    Selection open = consecutiveRows(0, left.rowCount);
    for (size_t length = 1; !open.empty(); length = std::min(4 * length, kBatchSize)) {
      size_t stillOpen = 0;
      for (const uint32_t row : open) {
        uint32_t& right = cursors[row];
        if (outcomes_[row] == kMatch) continue;
        for (size_t i = 0; i < length && right != end_; ++i, right = index.next(right)) addPair(left, row, right);
        if (right != end_) open[stillOpen++] = row;
      }
      open.resize(stillOpen);
      flushPairs(left);
    }
  }

  /// Each right row needs only one match, so those that have it are passed over, and in the end their whole chain.
  void matchRightRows(const Batch& left, const Selection& firsts) {
    const JoinIndex& index = table_.index();
    for (uint32_t row = 0; row < left.rowCount; ++row) {
      if (firsts[row] == end_ || table_.isChainMatched(firsts[row])) continue;
      bool isAllMatched = true;
      for (uint32_t right = firsts[row]; right != end_; right = index.next(right)) {
        if (table_.isMatched(right)) continue;
        isAllMatched = false;
        addPair(left, row, right);
      }
      if (isAllMatched) table_.markChainMatched(firsts[row]);
    }
    flushPairs(left);
  }

  void addPair(const Batch& left, uint32_t leftRow, uint32_t rightRow) {
    lefts_[pairCount_] = leftRow;
    rights_[pairCount_] = rightRow;
    if (++pairCount_ == kBatchSize) flushPairs(left);
  }

  void flushPairs(const Batch& left) {
    if (pairCount_ > 0) joinPairs(left, std::exchange(pairCount_, 0));
  }

  void joinPairs(const Batch& left, size_t count) {
    context_.checkCancelled();
    Rows lefts(lefts_.data(), count);
    Rows rights(rights_.data(), count);
    Batch passed;
    if (test_) {
      passed = test_->filterAndEvaluate(count, [&](size_t column) { return pairColumn(left, column, lefts, rights); });
      if (passed.rowCount == 0) return;
      lefts = {passed.columns[0]->values<uint32_t>(), passed.rowCount};
      rights = {passed.columns[1]->values<uint32_t>(), passed.rowCount};
    }
    if (shape_.kind == JoinKind::Mark) {
      const Reader<int8_t> marks(*passed.columns[2]);
      for (size_t i = 0; i < lefts.size(); ++i)
        outcomes_[lefts[i]] = std::max(outcomes_[lefts[i]], marks.isNull(i) ? kUnknown
                                                            : marks[i] != 0 ? kMatch
                                                                            : kNoMatch);
      return;
    }
    for (const uint32_t row : lefts) {
      if (std::exchange(outcomes_[row], kMatch) == kMatch && shape_.kind == JoinKind::Single)
        throw SqlError("a scalar subquery gave more than one row");
    }
    table_.markMatched(rights);
    if (outputsPairs()) pushPairs(take(pickColumns(left, shape_.leftOutput), lefts), rights);
  }

  VectorPtr pairColumn(const Batch& left, size_t column, Rows lefts, Rows rights) const {
    if (column < left.columns.size()) return take(left.columns[column], lefts);
    if (column < shape_.pairLayout.size()) return table_.gather(column - left.columns.size(), rights);
    const auto numbers = Vector::flat(TypeKind::Int, lefts.size());
    std::ranges::copy(column == shape_.pairLayout.size() ? lefts : rights, numbers->mutableValues<uint32_t>());
    return numbers;
  }

  void pushPairs(Batch output, Rows rights) {
    for (const size_t column : shape_.rightOutput) output.columns.push_back(table_.gather(column, rights));
    next_.push(output);
  }

  void pushWithOutcome(const Batch& left, uint8_t wanted) {
    Selection rows(left.rowCount);
    size_t count = 0;
    for (uint32_t row = 0; row < left.rowCount; ++row) {
      rows[count] = row;
      count += outcomes_[row] == wanted ? 1 : 0;
    }
    rows.resize(count);
    const Batch kept = pickColumns(left, shape_.leftOutput);
    if (count > 0) pushPairs(count == left.rowCount ? kept : take(kept, rows), Selection(count, end_));
  }

  void pushMarked(const Batch& left, const KeyWords& keys) {
    const auto marks = Vector::flat(TypeKind::Boolean, left.rowCount);
    for (size_t row = 0; row < left.rowCount; ++row) {
      const bool hasNullKey = keys.matchesNothing && keys.matchesNothing.data()[row] != 0;
      const bool meetsNull = shape_.marksNullKeys && !shape_.rightIsEmpty && (hasNullKey || shape_.rightHasNullKey);
      marks->mutableValues<int8_t>()[row] = outcomes_[row] == kMatch ? 1 : 0;
      if (outcomes_[row] == kUnknown || (outcomes_[row] == kNoMatch && meetsNull)) marks->setNull(row);
    }
    Batch output = pickColumns(left, shape_.leftOutput);
    output.columns.push_back(marks);
    next_.push(output);
  }

  JoinTable& table_;
  const JoinShape& shape_;
  uint32_t end_;
  const StatementContext& context_;
  Consumer& next_;
  std::optional<Evaluator> test_;
  PodArray<uint8_t> outcomes_;
  size_t pairCount_ = 0;
  Selection lefts_{kBatchSize};
  Selection rights_{kBatchSize};
};

}  // namespace

std::unique_ptr<Consumer> makeJoinProbe(JoinTable& table, const StatementContext& context, Consumer& next) {
  return std::make_unique<JoinProbe>(table, context, next);
}

}  // namespace osmia::engine
