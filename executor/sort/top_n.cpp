// Each worker keeps only its best rows, and in the end a Sorter puts those of all workers in order. Rows that are too
// large to keep go to the Sorter early, which can spill them.

#include "core/vector/reshape.h"
#include "executor/sort/sorter.h"
#include "executor/sort/top_n_bound.h"
#include "planner/optimizer/optimizer.h"
#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

struct TopNShape {
  Columns layout;
  SortColumns keys;
  size_t count;
  std::vector<size_t> output;
};

/// One worker's best rows. They are gathered unsorted, and cut back to the best `count` whenever there are twice that.
class Candidates {
 public:
  Candidates(const TopNShape& shape, TopNBound& bound, const PlanContext& plans)
      : shape_(shape),
        bound_(bound),
        plans_(plans),
        rows_(typesOf(shape.layout)),
        memory_(plans.statement().memory()) {}

  size_t memoryBytes() const { return memory_.bytes(); }

  void add(const Batch& batch) {
    constexpr size_t kFewestRowsToCut = 256;
    if (beatsLast_) {
      rows_.appendRows(batch, beatsLast_->select(batch));
    } else {
      rows_.append(batch);
    }
    if (rows_.size() >= std::max(2 * shape_.count, kFewestRowsToCut)) cutBack();
    memory_.resize(rows_.memoryBytes());
  }

  /// In order. None are left.
  Batch takeBest() {
    const Batch rows = rows_.finish();
    memory_.resize(0);
    const Selection order = sortRows(rows, shape_.keys, plans_.statement());
    return take(rows, Rows(order).first(std::min(shape_.count, order.size())));
  }

 private:
  void cutBack() {
    const Batch best = takeBest();
    const size_t last = shape_.count - 1;
    rows_.append(best);
    bound_.tighten(Value(*best.columns[shape_.keys[0].position], last));
    beatsLast_.emplace(Exprs{sortsBeforeRow(best, last)}, idsOf(shape_.layout), plans_.statement());
  }

  /// For keys a and b: a <= A AND (a < A OR b < B).
  ExprPtr sortsBeforeRow(const Batch& rows, size_t row) const {
    ExprPtr condition;
    for (auto column = shape_.keys.rbegin(); column != shape_.keys.rend(); ++column) {
      const SortKey key{shape_.layout[column->position].ref(), column->ascending, column->nullsFirst};
      const Value value(*rows.columns[column->position], row);
      const ExprPtr before = sortsBefore(key, value, false, true, plans_);
      if (!condition) {
        condition = before;
        continue;
      }
      const ExprPtr notAfter = sortsBefore(key, value, true, true, plans_);
      condition = Expr::conjunction({notAfter, Expr::disjunction({before, condition})});
    }
    return condition;
  }

  const TopNShape& shape_;
  TopNBound& bound_;
  const PlanContext& plans_;
  BatchBuilder rows_;
  std::optional<Evaluator> beatsLast_;
  MemoryReservation memory_;
};

class TopNSink final : public Sink {
 public:
  TopNSink(TopNShape shape, std::shared_ptr<TopNBound> bound, const PlanContext& plans)
      : shape_(std::move(shape)),
        bound_(std::move(bound)),
        plans_(plans),
        candidates_(plans.statement().threadCount()),
        sorter_(typesOf(shape_.layout), shape_.keys, plans.statement()) {}

  void consume(size_t worker, const Batch& batch) override {
    if (!candidates_[worker]) candidates_[worker] = std::make_unique<Candidates>(shape_, *bound_, plans_);
    candidates_[worker]->add(batch);
    if (candidates_[worker]->memoryBytes() > plans_.statement().memory().workingMemory() / 2) passToSorter(worker);
  }

  void finish() override {
    std::vector<size_t> busyWorkers;
    for (size_t worker = 0; worker < candidates_.size(); ++worker) {
      if (candidates_[worker]) busyWorkers.push_back(worker);
    }
    plans_.statement().parallelFor("best rows", busyWorkers.size(), [&](size_t index) {
      passToSorter(busyWorkers[index]);
      candidates_[busyWorkers[index]] = nullptr;
    });
    sorter_.finish();
    best_.emplace(sorter_.takeRows(shape_.count));
  }

  Source results() const { return scanSortedRows(*best_, shape_.output, static_cast<int64_t>(shape_.count)); }

 private:
  void passToSorter(size_t worker) {
    const Batch best = candidates_[worker]->takeBest();
    if (best.rowCount > 0) sorter_.consume(worker, best);
  }

  const TopNShape shape_;
  std::shared_ptr<TopNBound> bound_;
  const PlanContext& plans_;
  std::vector<std::unique_ptr<Candidates>> candidates_;
  Sorter sorter_;
  std::optional<SortedRows> best_;
};

Plan filteredByBound(const TopN& top, const std::shared_ptr<TopNBound>& bound, Execution& execution) {
  if (!top.keys[0].value->is(ExprKind::Column) || !isRuleEnabled("runtime_filters", execution.context()))
    return top.input;
  const ExprPtr condition = execution.runtimeFilters().addBound(bound, execution.plans());
  // Below an Aggregate it would be too late: all rows have passed there before the first comes here.
  const bool hasAggregate = anyNode(top.input, [](const Plan& node) { return node.as<Aggregate>() != nullptr; });
  return hasAggregate ? Filter{top.input, condition} : pushConditions(top.input, {condition}, execution.plans());
}

}  // namespace

Stream openOperator(const TopN& top, const ColumnSet& needed, Execution& execution) {
  const auto bound = std::make_shared<TopNBound>(top.keys[0], execution.plans());
  const Plan input = filteredByBound(top, bound, execution);

  InputLayout layout(execution.plans());
  const Columns output = neededAmong(top.input.columns(), needed);
  TopNShape shape{.keys = addSortKeys(layout, top.keys), .count = top.count, .output = layout.add(output)};
  shape.layout = layout.columns();

  const auto sink = std::make_shared<TopNSink>(std::move(shape), bound, execution.plans());
  Stream stream = throughSink(execution.open(input, layout.assignments()), sink, output, execution);
  stream.isSorted = true;
  return stream;
}

}  // namespace osmia::engine
