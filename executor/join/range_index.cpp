#include "executor/join/range_index.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "core/vector/compare.h"
#include "core/vector/reshape.h"
#include "executor/pipeline/slices.h"
#include "executor/sort/row_order.h"

namespace osmia::engine {
namespace {

/// How many of the numbers from 0 to count - 1 pass, given that those come first. It halves without branching, as the
/// outcome of each step is a coin's toss.
template <typename Passes>
uint32_t countPassing(size_t count, const Passes& passes) {
  if (count == 0) return 0;
  size_t low = 0;
  for (; count > 1; count -= count / 2) low += passes(low + count / 2 - 1) ? count / 2 : 0;
  return static_cast<uint32_t>(low + (passes(low) ? 1 : 0));
}

VectorPtr asVector(const Selection& numbers) {
  const auto vector = Vector::flat(TypeKind::BigInt, numbers.size());
  std::ranges::copy(numbers, vector->mutableValues<int64_t>());
  return vector;
}

}  // namespace

RangeIndex::RangeIndex(const std::vector<RangeTest>& tests, const Batch& values, const Selection& chainOfRow,
                       const StatementContext& context)
    : none_(static_cast<uint32_t>(values.rowCount)) {
  arrange(chainOfRow, rank(tests[0], values.columns[0], context), context);
  buildTree(tests.size() > 1 ? rank(tests[1], values.columns[1], context) : Selection(none_, 0));
}

Selection RangeIndex::rank(const RangeTest& test, const VectorPtr& values, const StatementContext& context) {
  const Selection order = sortRows({{values}, values->size()}, {{0, test.rightIsLess, false}}, context);
  const uint32_t valueCount = countPassing(order.size(), [&](size_t at) { return !values->isNull(order[at]); });
  tests_.push_back({test, flatten(take(values, Rows(order).first(valueCount)))});

  Selection ranks(order.size());
  Slices(0, order.size(), context).forEach("index ranges", [&](size_t, size_t begin, size_t end) {
    for (size_t at = begin; at < end; ++at) ranks[order[at]] = at < valueCount ? static_cast<uint32_t>(at) : kNever;
  });
  return ranks;
}

void RangeIndex::arrange(const Selection& chainOfRow, const Selection& ranksA, const StatementContext& context) {
  rows_ = sortRows({{asVector(chainOfRow), asVector(ranksA)}, none_}, {{0}, {1, false}}, context);
  positionOfRow_.resize(none_);
  ranksA_.resize(none_);
  Selection chains(none_);
  Slices(0, none_, context).forEach("index ranges", [&](size_t, size_t begin, size_t end) {
    for (size_t position = begin; position < end; ++position) {
      const uint32_t row = rows_[position];
      positionOfRow_[row] = static_cast<uint32_t>(position);
      ranksA_[position] = ranksA[row];
      chains[position] = chainOfRow[row];
    }
  });

  beginOfChain_.resize(none_ + 1);
  endOfChain_.resize(none_);
  for (uint32_t position = none_; position-- > 0;) {
    const bool isLast = position + 1 == none_ || chains[position + 1] != chains[position];
    endOfChain_[position] = isLast ? position + 1 : endOfChain_[position + 1];
    beginOfChain_[chains[position]] = position;
  }
}

void RangeIndex::buildTree(const Selection& ranksB) {
  firstLeaf_ = std::bit_ceil(size_t{none_});
  tree_.assign(2 * firstLeaf_, kNever);
  uint32_t* leaves = tree_.data() + firstLeaf_;
  leastRankAfter_.resize(none_);
  for (uint32_t position = none_; position-- > 0;) {
    leaves[position] = ranksB[rows_[position]];
    const bool isLast = endOfChain_[position] == position + 1;
    leastRankAfter_[position] = isLast ? kNever : std::min(leaves[position + 1], leastRankAfter_[position + 1]);
  }
  for (size_t index = firstLeaf_ - 1; index > 0; --index)
    tree_[index] = std::min(tree_[2 * index], tree_[2 * index + 1]);
}

Selection RangeIndex::limitsOf(size_t index, const Vector& leftValues) const {
  const RangeTest& test = tests_[index].test;
  const Vector& sorted = *tests_[index].values;
  Selection limits(leftValues.size());
  // `isLess(a, b)` for a right and a left row, and then for a left and a right one.
  const auto findLimits = [&](const auto& rightIsLess, const auto& leftIsLess) {
    const auto fill = [&](const auto& passes) {
      for (size_t row = 0; row < limits.size(); ++row)
        limits[row] =
            leftValues.isNull(row) ? 0 : countPassing(sorted.size(), [&](size_t at) { return passes(at, row); });
    };
    if (test.rightIsLess && !test.allowsEqual) fill(rightIsLess);
    if (test.rightIsLess && test.allowsEqual) fill([&](size_t at, size_t row) { return !leftIsLess(row, at); });
    if (!test.rightIsLess && !test.allowsEqual) fill([&](size_t at, size_t row) { return leftIsLess(row, at); });
    if (!test.rightIsLess && test.allowsEqual) fill([&](size_t at, size_t row) { return !rightIsLess(at, row); });
  };

  if (sorted.type().isNested()) {
    findLimits([&](size_t at, size_t row) { return compareRows(sorted, at, leftValues, row) < 0; },
               [&](size_t row, size_t at) { return compareRows(sorted, at, leftValues, row) > 0; });
    return limits;
  }
  dispatchScalar(sorted.type(), [&]<typename T>() {
    const T* rights = sorted.values<T>();
    const T* lefts = leftValues.values<T>();
    findLimits([=](size_t at, size_t row) { return sqlLess(rights[at], lefts[row]); },
               [=](size_t row, size_t at) { return sqlLess(lefts[row], rights[at]); });
  });
  return limits;
}

uint32_t RangeIndex::first(uint32_t chain, uint32_t limitA, uint32_t limitB) const {
  const uint32_t begin = beginOfChain_[chain];
  const uint32_t end = endOfChain_[begin];
  // If one chain has all rows, the ranks are the positions backwards.
  const uint32_t failing = end - begin == none_ && limitA != kNoLimit
                               ? none_ - limitA
                               : countPassing(end - begin, [&](size_t at) { return ranksA_[begin + at] >= limitA; });
  const uint32_t position = begin + failing;
  if (position == end) return none_;
  return node(firstLeaf_ + position) < limitB ? rows_[position] : rowAfter(position, limitB);
}

/// It visits the subtrees to the right of the leaf from left to right, and descends into each that may hold a match.
uint32_t RangeIndex::rowAfter(uint32_t position, uint32_t limitB) const {
  if (leastRankAfter_[position] >= limitB) return none_;
  for (size_t index = firstLeaf_ + position;;) {
    index >>= std::countr_one(index);  // Up past all nodes that are right children.
    if (index == 0) return none_;
    ++index;
    while (index < firstLeaf_ && node(index) < limitB) index *= 2;
    if (index < firstLeaf_ || node(index) >= limitB) continue;

    const size_t found = index - firstLeaf_;
    return found < endOfChain_[position] ? rows_[found] : none_;
  }
}

/// Ranks only ever rise, so a node that is set from a stale child is too low at worst, which costs a needless descent.
void RangeIndex::remove(uint32_t row) {
  size_t index = firstLeaf_ + positionOfRow_[row];
  for (uint32_t least = kNever; index > 0 && node(index) < least; index /= 2) {
    std::atomic_ref(tree_[index]).store(least, std::memory_order_relaxed);
    if (index > 1) least = std::min(least, node(index ^ 1));
  }
}

size_t RangeIndex::memoryBytes() const {
  constexpr size_t kArraysOfRows = 6;
  size_t bytes = kArraysOfRows * none_ * sizeof(uint32_t) + tree_.memoryBytes();
  for (const SortedTest& sorted : tests_) bytes += sorted.values->estimatedBytes();
  return bytes;
}

}  // namespace osmia::engine
