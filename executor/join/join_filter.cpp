#include "executor/join/join_filter.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/vector/reshape.h"
#include "executor/join/join_index.h"
#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

/// Each key sets up to four bits of one word. They come from a table, so a test is one multiplication and two loads.
class BloomFilter {
 public:
  explicit BloomFilter(const KeyWords& keys)
      : shift_(64 - std::bit_width(keys.words.size() / 4 + 1)), bits_(size_t{1} << (64 - shift_), 0) {
    for (const uint64_t word : keys.words) bits_[spread(word) >> shift_] |= patternOf(spread(word));
  }

  Selection select(const KeyWords& keys) const {
    Selection rows(keys.words.size());
    uint32_t* __restrict out = rows.data();
    const uint64_t* __restrict bits = bits_.data();
    const unsigned shift = shift_;
    size_t count = 0;
    uint32_t row = 0;
    for (const uint64_t word : keys.words) {
      const uint64_t hash = spread(word);
      out[count] = row++;
      count += (patternOf(hash) & ~bits[hash >> shift]) == 0 ? 1 : 0;
    }
    rows.resize(count);
    return rows;
  }

 private:
  static constexpr auto kPatterns = [] {
    std::array<uint64_t, 1024> patterns{};
    for (uint64_t i = 0; i < patterns.size(); ++i) {
      for (int bit = 0; bit < 4; ++bit) patterns[i] |= uint64_t{1} << (hashWord(i) >> (16 + 6 * bit) & 63);
    }
    return patterns;
  }();

  static uint64_t spread(uint64_t word) { return (word ^ word >> 32) * 0x9E3779B97F4A7C15; }
  static uint64_t patternOf(uint64_t hash) { return kPatterns[(hash >> 32) % kPatterns.size()]; }

  unsigned shift_;
  PodArray<uint64_t> bits_;
};

/// Passes every row once it has seen that it drops too few to pay.
class BloomKernel final : public Kernel {
 public:
  explicit BloomKernel(std::shared_ptr<const BloomFilter> filter) : filter_(std::move(filter)) {}

  bool select(const Arguments& arguments, Selection& rows) override {
    constexpr size_t kTrialRows = 64 * kBatchSize;
    if (tested_ > kTrialRows && passed_ > tested_ / 2) {
      rows = consecutiveRows(0, arguments.rowCount);
      return true;
    }
    rows = filter_->select(KeyWords({{arguments.vectors[0]}, arguments.rowCount}, {false}));
    tested_ += arguments.rowCount;
    passed_ += rows.size();
    return true;
  }

  VectorPtr apply(const Arguments& arguments) override {
    auto result = Vector::flat(TypeKind::Boolean, arguments.rowCount, Buffer::zeroed(arguments.rowCount));
    for (const uint32_t row : filter_->select(KeyWords({{arguments.vectors[0]}, arguments.rowCount}, {false})))
      result->mutableValues<int8_t>()[row] = 1;
    return result;
  }

 private:
  std::shared_ptr<const BloomFilter> filter_;
  size_t tested_ = 0;
  size_t passed_ = 0;
};

ExprPtr bloomCondition(const ExprPtr& key, const VectorPtr& values, PlanContext& plans) {
  const auto filter = std::make_shared<const BloomFilter>(KeyWords({{values}, values->size()}, {false}));
  const KernelFactory makeKernel = [filter] { return std::make_unique<BloomKernel>(filter); };
  return Expr::call(
      {fmt::format("{}{}", kJoinFilterPrefix, plans.newId()), {.nulls = NullHandling::Custom}, makeKernel},
      TypeKind::Boolean, {key});
}

Exprs rangeConditions(const ExprPtr& key, const Vector& values, const PlanContext& plans) {
  std::optional<size_t> least;
  size_t greatest = 0;
  dispatchScalar(values.type(), [&]<typename T>() {
    const T* all = values.values<T>();
    for (size_t row = 0; row < values.size(); ++row) {
      if (values.isNull(row)) continue;
      if (!least || sqlLess(all[greatest], all[row])) greatest = row;
      if (!least || sqlLess(all[row], all[*least])) least = row;
    }
  });
  if (!least) return {booleanLiteral(false)};
  const ExprPtr low = Expr::literal(Value(values, *least));
  const ExprPtr high = Expr::literal(Value(values, greatest));
  if (values.type().isHeldAsInteger()) return {plans.call("between_constants", {key, low, high})};
  return {plans.call(">=", {key, low}), plans.call("<=", {key, high})};
}

}  // namespace

Exprs joinFilters(const Exprs& leftKeys, const std::vector<bool>& nullsAreEqual, const Batch& right,
                  PlanContext& plans) {
  constexpr size_t kMostRows = 4'000'000;  // Beyond this the filter misses the cache as the join itself does.
  Exprs conditions;
  for (size_t i = 0; i < leftKeys.size() && right.rowCount <= kMostRows; ++i) {
    if (nullsAreEqual[i] || !leftKeys[i]->is(ExprKind::Column) || leftKeys[i]->type().isNested()) continue;
    // The range comes second, since the Bloom filter leaves it few rows to test.
    if (right.rowCount > 1) conditions.push_back(bloomCondition(leftKeys[i], right.columns[i], plans));
    std::ranges::copy(rangeConditions(leftKeys[i], *right.columns[i], plans), std::back_inserter(conditions));
  }
  return conditions;
}

}  // namespace osmia::engine
