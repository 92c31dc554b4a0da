#include "functions/aggregate/chosen_row.h"

#include <utility>

#include "core/vector/compare.h"
#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

bool countsNullRows(Choice choice) { return choice == Choice::First || choice == Choice::Last; }

/// Keeps a copy of the chosen row of each group.
///
/// 1. Copies are appended to kept_. Its row 0 is all NULL and stands for "none yet".
/// 2. While a batch is added, a choice may name a row of the batch instead. So a group costs at most one copy a batch.
/// 3. Copies that were replaced are dropped once they outnumber the groups.
class ChosenRowAccumulator final : public Accumulator {
 public:
  ChosenRowAccumulator(const std::vector<Type>& types, Choice choice, Type stateType)
      : choice_(choice), stateType_(std::move(stateType)) {
    for (const Type& type : types) kept_.emplace_back(type).appendNull();
  }

  /// Whether a saved state is a struct of the arguments, as a NULL in the only one would not mean "none".
  static bool wrapsState(size_t argumentCount, Choice choice) { return argumentCount > 1 || countsNullRows(choice); }

  void resize(size_t groupCount) override { chosen_.resize(groupCount, kNone); }

  void add(Rows groups, std::span<const VectorPtr> arguments) override {
    offer({groups.data(), 1, 0, groups.size(), gateOf(arguments)}, arguments);
  }

  void addRange(uint32_t group, std::span<const VectorPtr> arguments, size_t begin, size_t end) override {
    offer({&group, 0, begin, end, gateOf(arguments)}, arguments);
  }

  VectorPtr save(size_t firstGroup, size_t count) override {
    const Rows rows(chosen_.data() + firstGroup, count);
    std::vector<VectorPtr> columns;
    for (const VectorBuilder& column : kept_) {
      VectorBuilder copy(column.type(), count);
      copy.appendRows(*column.peek(), rows);
      columns.push_back(copy.finish());
    }
    if (!wrapsState(kept_.size(), choice_)) return columns[0];
    const auto saved = Vector::flat(stateType_, count, {}, {}, std::move(columns));
    for (size_t row = 0; row < count; ++row) {
      if (rows[row] == kNone) saved->setNull(row);
    }
    return saved;
  }

  void merge(Rows groups, const VectorPtr& states) override {
    std::vector<VectorPtr> columns;
    for (size_t i = 0; i < kept_.size(); ++i) {
      columns.push_back(wrapsState(kept_.size(), choice_) ? structField(states, i) : states);
    }
    offer({groups.data(), 1, 0, groups.size(), states.get()}, columns);
  }

  void appendResults(size_t firstGroup, size_t count, VectorBuilder& results) override {
    results.appendRows(*kept_[0].peek(), Rows(chosen_.data() + firstGroup, count));
  }

  size_t memoryBytes() const override {
    size_t bytes = chosen_.memoryBytes();
    for (const VectorBuilder& column : kept_) bytes += column.memoryBytes();
    return bytes;
  }

 private:
  static constexpr uint32_t kNone = 0;
  static constexpr uint32_t kInBatch = uint32_t{1} << 31;

  /// Rows begin to end - 1, of which row i is for group groups[i * groupStep].
  struct Offered {
    const uint32_t* groups;
    size_t groupStep;
    size_t begin;
    size_t end;
    const Vector* gate;  ///< Rows where this is NULL are passed over. Null if none are.
  };

  const Vector* gateOf(std::span<const VectorPtr> arguments) const {
    return countsNullRows(choice_) ? nullptr : arguments.back().get();
  }

  void offer(const Offered& rows, std::span<const VectorPtr> columns) {
    if (choice_ == Choice::Least || choice_ == Choice::Greatest) {
      chooseByOrder(rows, *columns.back());
    } else {
      choose(rows, [takesLast = choice_ == Choice::Last || choice_ == Choice::LastNotNull](size_t, uint32_t) {
        return takesLast;
      });
    }
    keepChosenRows(columns);
  }

  /// `beats(row, rival)` decides against an earlier choice.
  template <typename Beats>
  void choose(const Offered& rows, const Beats& beats) {
    const Vector* gate = rows.gate != nullptr && rows.gate->mayHaveNulls() ? rows.gate : nullptr;
    uint32_t* chosen = chosen_.data();
    for (size_t row = rows.begin; row < rows.end; ++row) {
      if (gate != nullptr && gate->isNull(row)) continue;
      const uint32_t group = rows.groups[row * rows.groupStep];
      const uint32_t rival = chosen[group];
      if (rival != kNone && !beats(row, rival)) continue;
      if (rival < kInBatch) changedGroups_.push_back(group);
      chosen[group] = static_cast<uint32_t>(row) | kInBatch;
    }
  }

  /// As in Spark, min_by and max_by take the later of two rows that tie.
  void chooseByOrder(const Offered& rows, const Vector& keys) {
    const VectorPtr keptKeys = kept_.back().peek();
    const bool wantsGreatest = choice_ == Choice::Greatest;
    const bool laterWinsTies = kept_.size() > 1;
    if (keys.type().isNested()) {
      return choose(rows, [&](size_t row, uint32_t rival) {
        const int order = compareRows(keys, row, rival < kInBatch ? *keptKeys : keys, rival & ~kInBatch);
        return order == 0 ? laterWinsTies : (order > 0) == wantsGreatest;
      });
    }
    dispatchScalar(keys.type(), [&]<typename T>() {
      choose(rows, [=, offered = Reader<T>(keys), kept = keptKeys->values<T>()](size_t row, uint32_t rival) {
        const T& key = offered[row];
        const T& rivalKey = rival < kInBatch ? kept[rival] : offered[rival & ~kInBatch];
        if (sqlEquals(key, rivalKey)) return laterWinsTies;
        return sqlLess(rivalKey, key) == wantsGreatest;
      });
    });
  }

  void keepChosenRows(std::span<const VectorPtr> columns) {
    constexpr size_t kSpareRows = 64;
    auto next = static_cast<uint32_t>(kept_[0].size());
    for (uint32_t& groupThenRow : changedGroups_)
      groupThenRow = std::exchange(chosen_[groupThenRow], next++) & ~kInBatch;
    for (size_t i = 0; i < kept_.size(); ++i) kept_[i].appendRows(*columns[i], changedGroups_);
    changedGroups_.clear();
    if (next > 2 * chosen_.size() + kSpareRows) dropReplacedRows();
  }

  void dropReplacedRows() {
    Selection live(1, kNone);
    for (uint32_t& row : chosen_) {
      if (row != kNone) live.push_back(std::exchange(row, static_cast<uint32_t>(live.size())));
    }
    for (VectorBuilder& column : kept_) {
      const VectorPtr all = column.finish();
      column.appendRows(*all, live);
    }
  }

  Choice choice_;
  Type stateType_;
  std::vector<VectorBuilder> kept_;
  Selection chosen_;
  Selection changedGroups_;
};

}  // namespace

BoundAggregate bindChosenRow(const CallSite& site, const Exprs& arguments, Choice choice) {
  const std::vector<Type> types = typesOf(arguments);
  Schema fields{{"value", types[0]}};
  if (types.size() > 1) fields.push_back({"key", types[1]});
  const Type state = ChosenRowAccumulator::wrapsState(types.size(), choice) ? Type::structOf(fields) : types[0];
  return {
      .name = site.name(), .arguments = arguments, .resultType = types[0], .stateType = state, .makeAccumulator = [=] {
        return std::make_unique<ChosenRowAccumulator>(types, choice, state);
      }};
}

}  // namespace osmia::engine
