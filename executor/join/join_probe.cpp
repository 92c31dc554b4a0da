#include "executor/join/join_probe.h"

#include "core/vector/reshape.h"
#include "executor/join/pair_buffer.h"

namespace osmia::engine {
namespace {

/// What the kinds have in common: the look-up of each left row's chain, and the test of pairs from it.
class ChainProbe : public JoinProbe {
 public:
  ChainProbe(JoinTable& table, const StatementContext& context, Consumer& next)
      : table_(table),
        shape_(table.shape()),
        index_(table.index()),
        next_(next),
        pairs_(table, context, [this](const PairBuffer::Matches& matches) { onMatches(matches); }) {}

  void match(const Batch& left, std::span<Outcome> outcomes) final {
    outcomes_ = outcomes;
    walkChains(left, findChains(left));
    pairs_.flush(left);
  }

 protected:
  /// Adds the pairs that are worth testing. `chains` has the first right row for each left row.
  virtual void walkChains(const Batch& left, Selection chains) = 0;
  virtual void onMatches(const PairBuffer::Matches& matches) = 0;

  Selection findChains(const Batch& left) const { return index_.findFirst(KeyWords(left, shape_.nullsAreEqual)); }

  /// The output columns of the left rows with this outcome.
  Batch leftRowsWith(Outcome wanted, const Batch& left, std::span<const Outcome> outcomes) const {
    Selection rows(left.rowCount);
    size_t count = 0;
    for (uint32_t row = 0; row < left.rowCount; ++row) {
      rows[count] = row;
      count += outcomes[row] == wanted ? 1 : 0;
    }
    const Batch kept = pickColumns(left, shape_.leftOutput);
    return count == left.rowCount ? kept : take(kept, Rows(rows).first(count));
  }

  JoinTable& table_;
  const JoinShape& shape_;
  const JoinIndex& index_;
  Consumer& next_;
  PairBuffer pairs_;
  /// Of the batch that is being matched.
  std::span<Outcome> outcomes_;
};

/// Inner, Left, Right, Full and Single: a row for each match, and perhaps one with NULLs for a left row that has none.
class PairProbe final : public ChainProbe {
 public:
  using ChainProbe::ChainProbe;

  void push(const Batch& left) override {
    if (pairs_.hasTest() || !index_.isUnique()) return JoinProbe::push(left);
    pushUniqueMatches(left);
  }

  void conclude(const Batch& left, std::span<const Outcome> outcomes) override {
    if (!shape_.padsRight()) return;
    Batch unmatched = leftRowsWith(Outcome::NoMatch, left, outcomes);
    const Selection padding(unmatched.rowCount, index_.end());
    if (unmatched.rowCount > 0) pushPairs(std::move(unmatched), padding);
  }

 private:
  void walkChains(const Batch& left, Selection chains) override {
    for (uint32_t row = 0; row < left.rowCount; ++row) {
      for (uint32_t right = chains[row]; right != index_.end(); right = index_.next(right))
        pairs_.add(left, row, right);
    }
  }

  void onMatches(const PairBuffer::Matches& matches) override {
    const bool allowsOneMatch = shape_.kind == JoinKind::Single;
    for (const uint32_t row : matches.leftRows) {
      if (allowsOneMatch && outcomes_[row] == Outcome::Match)
        throw SqlError(ErrorClass::ScalarSubqueryTooManyRows, "a scalar subquery gave more than one row");
      outcomes_[row] = Outcome::Match;
    }
    table_.markMatched(matches.rightRows);
    pushPairs(take(pickColumns(matches.left, shape_.leftOutput), matches.leftRows), matches.rightRows);
  }

  /// The usual join to a key: each left row has one match or none, so the left columns can mostly stay as they are.
  void pushUniqueMatches(const Batch& left) {
    const Selection rightOfRow = findChains(left);
    const Batch kept = pickColumns(left, shape_.leftOutput);
    if (shape_.padsRight() && !shape_.tracksRightMatches()) return pushPairs(kept, rightOfRow);

    Selection matchedLefts(left.rowCount);
    Selection matchedRights(left.rowCount);
    uint32_t* __restrict leftRows = matchedLefts.data();
    uint32_t* __restrict rightRows = matchedRights.data();
    const uint32_t* __restrict rights = rightOfRow.data();
    const uint32_t none = index_.end();
    size_t count = 0;
    for (uint32_t row = 0; row < left.rowCount; ++row) {
      leftRows[count] = row;
      rightRows[count] = rights[row];
      count += rights[row] != none ? 1 : 0;
    }
    table_.markMatched({rightRows, count});

    if (count == left.rowCount || shape_.padsRight()) return pushPairs(kept, rightOfRow);
    if (count > 0) pushPairs(take(kept, {leftRows, count}), {rightRows, count});
  }

  void pushPairs(Batch leftColumns, Rows rightRows) {
    for (const size_t column : shape_.rightOutput) leftColumns.columns.push_back(table_.gather(column, rightRows));
    next_.push(leftColumns);
  }
};

/// For the kinds that ask only whether a left row has any match.
class ExistenceProbe : public ChainProbe {
 public:
  using ChainProbe::ChainProbe;

 private:
  void walkChains(const Batch& left, Selection chains) final {
    if (pairs_.hasTest()) return testUntilMatched(left, std::move(chains));
    const uint32_t none = index_.end();
    for (size_t row = 0; row < left.rowCount; ++row)
      outcomes_[row] = chains[row] != none ? Outcome::Match : outcomes_[row];
  }

  /// The chains are tried in rounds of growing length, and a row that has its match drops out. So a row costs at most a
  /// few times the tests up to its first match, and yet the pairs are tested in batches.
  void testUntilMatched(const Batch& left, Selection nextOfRow) {
    Selection undecided = consecutiveRows(0, left.rowCount);
    for (size_t length = 1; !undecided.empty(); length = std::min(4 * length, kBatchSize)) {
      size_t stillUndecided = 0;
      for (const uint32_t row : undecided) {
        if (outcomes_[row] == Outcome::Match) continue;
        uint32_t& right = nextOfRow[row];
        for (size_t i = 0; i < length && right != index_.end(); ++i) {
          pairs_.add(left, row, right);
          right = index_.next(right);
        }
        if (right != index_.end()) undecided[stillUndecided++] = row;
      }
      undecided.resize(stillUndecided);
      pairs_.flush(left);
    }
  }
};

/// Semi and Anti: the left rows that have a match, or those that have none.
class SemiProbe final : public ExistenceProbe {
 public:
  using ExistenceProbe::ExistenceProbe;

  void conclude(const Batch& left, std::span<const Outcome> outcomes) override {
    const Batch kept = leftRowsWith(shape_.kind == JoinKind::Semi ? Outcome::Match : Outcome::NoMatch, left, outcomes);
    if (kept.rowCount > 0) next_.push(kept);
  }

 private:
  void onMatches(const PairBuffer::Matches& matches) override {
    for (const uint32_t row : matches.leftRows) outcomes_[row] = Outcome::Match;
  }
};

/// Mark: every left row, with the three-valued OR of the mark test over its matches.
class MarkProbe final : public ExistenceProbe {
 public:
  using ExistenceProbe::ExistenceProbe;

  void conclude(const Batch& left, std::span<const Outcome> outcomes) override {
    const auto marks = Vector::flat(TypeKind::Boolean, left.rowCount);
    for (size_t row = 0; row < left.rowCount; ++row) {
      marks->mutableValues<int8_t>()[row] = outcomes[row] == Outcome::Match ? 1 : 0;
      if (outcomes[row] == Outcome::Unknown || (outcomes[row] == Outcome::NoMatch && meetsNullKey(left, row)))
        marks->setNull(row);
    }
    Batch output = pickColumns(left, shape_.leftOutput);
    output.columns.push_back(marks);
    next_.push(output);
  }

 private:
  void onMatches(const PairBuffer::Matches& matches) override {
    const Reader<int8_t> marks(*matches.marks);
    for (size_t i = 0; i < matches.leftRows.size(); ++i) {
      Outcome& outcome = outcomes_[matches.leftRows[i]];
      if (marks.isNull(i)) {
        outcome = std::max(outcome, Outcome::Unknown);
      } else if (marks[i] != 0) {
        outcome = Outcome::Match;
      }
    }
  }

  /// Whether `x IN (...)` compared a NULL with something, which the index does not show.
  bool meetsNullKey(const Batch& left, size_t row) const {
    return shape_.marksNullKeys && !shape_.rightIsEmpty && (shape_.rightHasNullKey || left.columns[0]->isNull(row));
  }
};

/// RightSemi and RightAnti only mark right rows, which the table gives in the end.
class RightSemiProbe final : public ChainProbe {
 public:
  using ChainProbe::ChainProbe;

  void conclude(const Batch& /*left*/, std::span<const Outcome> /*outcomes*/) override {}

 private:
  /// A right row needs only one match, so those that have it are passed over, and in the end their whole chain.
  void walkChains(const Batch& left, Selection chains) override {
    if (!pairs_.hasTest() && index_.isUnique()) return markUniqueMatches(std::move(chains));
    for (uint32_t row = 0; row < left.rowCount; ++row) {
      const uint32_t first = chains[row];
      if (first == index_.end() || table_.isChainMatched(first)) continue;
      bool isAllMatched = true;
      for (uint32_t right = first; right != index_.end(); right = index_.next(right)) {
        if (table_.isMatched(right)) continue;
        isAllMatched = false;
        pairs_.add(left, row, right);
      }
      if (isAllMatched) table_.markChainMatched(first);
    }
  }

  void markUniqueMatches(Selection rightOfRow) {
    size_t count = 0;
    for (const uint32_t right : rightOfRow) {
      rightOfRow[count] = right;
      count += right != index_.end() ? 1 : 0;
    }
    table_.markMatched(Rows(rightOfRow).first(count));
  }

  void onMatches(const PairBuffer::Matches& matches) override { table_.markMatched(matches.rightRows); }
};

}  // namespace

void JoinProbe::push(const Batch& left) {
  outcomes_.assign(left.rowCount, Outcome::NoMatch);
  match(left, outcomes_);
  conclude(left, outcomes_);
}

std::unique_ptr<JoinProbe> makeJoinProbe(JoinTable& table, const StatementContext& context, Consumer& next) {
  switch (table.shape().kind) {
    case JoinKind::Semi:
    case JoinKind::Anti: return std::make_unique<SemiProbe>(table, context, next);
    case JoinKind::Mark: return std::make_unique<MarkProbe>(table, context, next);
    case JoinKind::RightSemi:
    case JoinKind::RightAnti: return std::make_unique<RightSemiProbe>(table, context, next);
    case JoinKind::Inner:
    case JoinKind::Left:
    case JoinKind::Right:
    case JoinKind::Full:
    case JoinKind::Single: break;
  }
  return std::make_unique<PairProbe>(table, context, next);
}

}  // namespace osmia::engine
