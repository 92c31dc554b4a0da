// Finds the parts of a plan that are the same but for the ids of their columns, and computes each once.
//
// Only what is dear to compute and small to keep is considered: an Aggregate, or the joins that are an Aggregate's
// whole input if they leave few of the rows that they read. To share some joins among others would fix their order.

#include <algorithm>
#include <set>

#include "core/base/hash.h"
#include "planner/optimizer/optimizer.h"
#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

/// Compares two plans from the leaves up, pairing their columns by position.
class PlanMatcher {
 public:
  bool isSame(const Plan& left, const Plan& right) {
    const auto areSame = [&](const Plan& one, const Plan& other) { return isSame(one, other); };
    if (typesOf(left.columns()) != typesOf(right.columns()) ||
        !std::ranges::equal(left.inputs(), right.inputs(), areSame))
      return false;
    const bool isSameOperator = left.visit([&]<typename Operator>(const Operator& op) {
      return right.as<Operator>() != nullptr && this->hasSameOptions(op, *right.as<Operator>());
    });
    const auto isSameExpr = [&](const ExprPtr& one, const ExprPtr& other) { return isSameValue(one, other); };
    if (!isSameOperator || !std::ranges::equal(left.expressions(), right.expressions(), isSameExpr)) return false;
    for (size_t i = 0; i < left.columns().size(); ++i) {
      // A column that is passed on has its partner already.
      const ExprPtr partner = left.columns()[i].ref();
      if (*leftOfRight_.emplace(right.columns()[i].id, partner).first->second != *partner) return false;
    }
    return true;
  }

 private:
  bool isSameValue(const ExprPtr& left, const ExprPtr& right) const {
    return left->isDeterministic() && *left == *substituteColumns(right, leftOfRight_);
  }

  // What an operator has beside its inputs, its expressions and the types of its columns.
  static bool hasSameOptions(const Scan& left, const Scan& right) {
    return left.tableName == right.tableName && left.positions == right.positions;
  }
  static bool hasSameOptions(const Range& left, const Range& right) {
    return left.start == right.start && left.step == right.step && left.count == right.count;
  }
  static bool hasSameOptions(const Join& left, const Join& right) { return left.kind == right.kind; }
  static bool hasSameOptions(const Aggregate& left, const Aggregate& right) {
    return std::ranges::equal(left.calls, right.calls, [](const AggregateCall& one, const AggregateCall& other) {
      return one.function.id == other.function.id && one.function.name == other.function.name &&
             one.function.arguments.size() == other.function.arguments.size() && one.savesState == other.savesState &&
             one.mergesStates == other.mergesStates;
    });
  }
  bool hasSameOptions(const UnionAll& left, const UnionAll& right) const {
    return std::ranges::equal(left.sources, right.sources, [&](const Columns& ones, const Columns& others) {
      return std::ranges::equal(
          ones, others, [&](const Column& one, const Column& other) { return isSameValue(one.ref(), other.ref()); });
    });
  }
  /// Those that are not named here are never taken to be the same.
  template <typename Operator>
  static bool hasSameOptions(const Operator& /*left*/, const Operator& /*right*/) {
    return std::is_same_v<Operator, Filter> || std::is_same_v<Operator, Project> || std::is_same_v<Operator, Expand>;
  }

  std::unordered_map<ColumnId, ExprPtr> leftOfRight_;
};

class RepeatFinder {
 public:
  explicit RepeatFinder(RuleContext& context) : context_(context) {}

  Plan run(const Plan& plan) {
    findOccurrences(plan, false);
    const Plan reader = readingShared(plan);
    return underShares(shared_, reader);
  }

 private:
  struct Subplan {
    Plan first;
    size_t occurrences = 1;
    std::optional<uint32_t> shareId;
  };

  /// Leaves out the ids of columns, so that plans which may be the same have the same hash.
  uint64_t hashOf(const Plan& plan) {
    if (const auto known = hashes_.find(plan.identity()); known != hashes_.end()) return known->second;
    const auto* scan = plan.as<Scan>();
    uint64_t hash = scan != nullptr ? hashBytes(scan->tableName) : plan.columns().size();
    for (const Plan& input : plan.inputs()) hash = combineHashes(hash, hashOf(input));
    std::set<uint64_t> literals;
    for (const ExprPtr& expr : plan.expressions()) {
      visitExpr(expr, [&](const ExprPtr& part) {
        if (part->is(ExprKind::Literal)) literals.insert(part->hash());
        return true;
      });
    }
    for (const uint64_t literal : literals) hash = combineHashes(hash, literal);
    hashes_.emplace(plan.identity(), hash);
    return hash;
  }

  /// What lies within a repetition is not counted, since it will not be computed.
  void findOccurrences(const Plan& plan, bool isAggregated) {
    const bool isAggregate = plan.as<Aggregate>() != nullptr;
    if (isAggregate || (isAggregated && plan.as<Join>() != nullptr)) {
      const auto [begin, end] = subplans_.equal_range(hashOf(plan));
      const auto known =
          std::find_if(begin, end, [&](const auto& entry) { return PlanMatcher().isSame(entry.second.first, plan); });
      if (known != end) {
        ++known->second.occurrences;
        subplanOfNode_.emplace(plan.identity(), &known->second);
        if (isWorthSharing(plan)) return;
      } else {
        subplanOfNode_.emplace(plan.identity(), &subplans_.emplace(hashOf(plan), Subplan{plan})->second);
      }
    }
    const bool passesRowsOn = plan.as<Project>() != nullptr || plan.as<Expand>() != nullptr;
    for (const Plan& input : plan.inputs()) findOccurrences(input, isAggregate || (isAggregated && passesRowsOn));
  }

  bool isWorthSharing(const Plan& plan) const {
    constexpr double kFewRows = 1000;
    constexpr double kLeastReduction = 8;
    const double rowsRead = context_.estimator.rowsReadBy(plan);
    return rowsRead > kFewRows &&
           (plan.as<Aggregate>() != nullptr || context_.estimator.rowsOf(plan) * kLeastReduction < rowsRead);
  }

  Plan readingShared(const Plan& plan) {
    const auto inputsReadingShared = [&](const Plan& node) {
      return node.mapInputs([&](const Plan& input) { return readingShared(input); });
    };
    const auto found = subplanOfNode_.find(plan.identity());
    if (found == subplanOfNode_.end() || found->second->occurrences == 1 || !isWorthSharing(plan))
      return inputsReadingShared(plan);
    Subplan& subplan = *found->second;
    if (!subplan.shareId) {
      const Plan shared = inputsReadingShared(subplan.first);
      subplan.shareId = context_.plans.newId();
      shared_.push_back({*subplan.shareId, shared, shared.columns()});
    }
    return SharedScan{*subplan.shareId, plan.columns(), subplan.first.columns(), context_.estimator.rowsOf(plan)};
  }

  RuleContext& context_;
  std::unordered_map<const void*, uint64_t> hashes_;
  std::unordered_multimap<uint64_t, Subplan> subplans_;
  std::unordered_map<const void*, Subplan*> subplanOfNode_;
  std::vector<SharedPlan> shared_;
};

}  // namespace

Plan shareRepeatedPlans(const Plan& plan, RuleContext& context) { return RepeatFinder(context).run(plan); }

}  // namespace osmia::engine
