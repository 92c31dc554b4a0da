#include "functions/operators/comparison_kernels.h"

#include <limits>

#include "core/simd/kernels.h"
#include "core/vector/compare.h"
#include "core/vector/reshape.h"
#include "functions/operators/flat_loops.h"

namespace osmia::engine {
namespace {

/// The relation that holds when the operands change places.
Relation mirrored(Relation relation) {
  switch (relation) {
    case Relation::Less: return Relation::Greater;
    case Relation::LessOrEqual: return Relation::GreaterOrEqual;
    case Relation::Greater: return Relation::Less;
    case Relation::GreaterOrEqual: return Relation::LessOrEqual;
    default: return relation;
  }
}

// sqlEquals and sqlLess without branches, so that loops over them vectorise.

template <typename T>
bool isEqual(const T& left, const T& right) {
  if constexpr (std::is_floating_point_v<T>) return (left == right) | (int{std::isnan(left)} & std::isnan(right));
  return left == right;
}

template <typename T>
bool isLess(const T& left, const T& right) {
  if constexpr (std::is_floating_point_v<T>) return !(left >= right) & !std::isnan(left);
  return left < right;
}

/// SQL's order is total, so `=` and `<` give the other four relations by swapping and inverting.
void compareAll(Relation relation, const Vector& left, const Vector& right, Vector& result) {
  if (relation == Relation::Greater || relation == Relation::LessOrEqual) {
    return compareAll(mirrored(relation), right, left, result);
  }
  const bool testsEquality = relation == Relation::Equal || relation == Relation::NotEqual;
  const bool inverts = relation == Relation::NotEqual || relation == Relation::GreaterOrEqual;
  if (left.type().isNested()) {
    for (size_t row = 0; row < result.size(); ++row) {
      const int order = compareRows(left, row, right, row);
      result.mutableValues<bool>()[row] = (testsEquality ? order == 0 : order < 0) != inverts;
    }
    return;
  }
  dispatchScalar(left.type(), [&]<typename T>() {
    const auto compareBy = [&](auto test) {
      mapPairs<T, T, int8_t>(left, right, result, [=](const T& a, const T& b) { return test(a, b) != inverts; });
    };
    if (testsEquality) return compareBy([](const T& a, const T& b) { return isEqual(a, b); });
    compareBy([](const T& a, const T& b) { return isLess(a, b); });
  });
}

void dropNullRows(const Vector& column, Selection& rows) {
  const uint8_t* nulls = column.nulls();
  if (nulls == nullptr) return;
  uint32_t* out = rows.data();
  size_t kept = 0;
  for (const uint32_t row : rows) {
    out[kept] = row;
    kept += 1 - nulls[row];
  }
  rows.resize(kept);
}

template <typename T>
Selection selectBetween(const Vector& column, size_t count, T low, T high) {
  const simd::Kernels& kernels = simd::kernels();
  const T* values = column.values<T>();
  Selection rows(count);
  if constexpr (std::is_same_v<T, int32_t>) {
    rows.resize(kernels.selectBetween32(values, count, low, high, rows.data()));
  } else if constexpr (std::is_same_v<T, int64_t>) {
    rows.resize(kernels.selectBetween64(values, count, low, high, rows.data()));
  } else {
    rows.resize(kernels.selectBetweenDoubles(values, count, low, high, rows.data()));
  }
  dropNullRows(column, rows);
  return rows;
}

/// Calls `action.operator()<T>()` and returns its answer if selectBetween takes the type, and else returns false.
template <typename Action>
bool dispatchSelectable(const Type& type, const Action& action) {
  switch (type.physical()) {
    case PhysicalType::Int32: return action.template operator()<int32_t>();
    case PhysicalType::Int64: return action.template operator()<int64_t>();
    case PhysicalType::Double: return action.template operator()<double>();
    default: return false;
  }
}

/// A NaN shows in a sum, and adding is the quickest way to look at every value.
bool mayHoldNaN(const double* values, size_t count) {
  constexpr size_t kLanes = 16;
  double sums[kLanes] = {};
  size_t row = 0;
  for (; row + kLanes <= count; row += kLanes) {
#pragma GCC unroll 16
    for (size_t lane = 0; lane < kLanes; ++lane) sums[lane] += values[row + lane];
  }
  double total = 0;
  for (; row < count; ++row) total += values[row];
  for (const double sum : sums) total += sum;
  return std::isnan(total);
}

/// Selects `column <relation> constant` as a range of values. Returns false where it is not one.
template <typename T>
bool selectAsRange(Relation relation, const Vector& column, size_t count, T constant, Selection& rows) {
  using Limits = std::numeric_limits<T>;
  const T least = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  const T greatest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  if (relation == Relation::NotEqual || !(constant > least && constant < greatest)) return false;
  const bool opensUpwards = relation == Relation::Greater || relation == Relation::GreaterOrEqual;
  const bool opensDownwards = relation == Relation::Less || relation == Relation::LessOrEqual;
  const bool isStrict = relation == Relation::Less || relation == Relation::Greater;
  if constexpr (std::is_floating_point_v<T>) {
    if (opensUpwards && mayHoldNaN(column.values<T>(), count)) return false;
    if (isStrict) constant = std::nextafter(constant, opensUpwards ? greatest : least);
  } else if (isStrict) {
    constant += opensUpwards ? 1 : -1;
  }
  rows = selectBetween(column, count, opensDownwards ? least : constant, opensUpwards ? greatest : constant);
  return true;
}

/// Short strings are equal exactly when their 16 bytes are, which takes no branch to find out.
bool selectByShortString(Relation relation, const Vector& column, size_t count, const StringRef& constant,
                         Selection& rows) {
  if (!constant.isInline() || (relation != Relation::Equal && relation != Relation::NotEqual)) return false;
  const auto wanted = loadUnaligned<UInt128>(&constant);
  const bool keepsEqual = relation == Relation::Equal;
  const auto* texts = column.values<StringRef>();
  rows.resize(count);
  uint32_t* out = rows.data();
  size_t kept = 0;
  for (uint32_t row = 0; row < count; ++row) {
    out[kept] = row;
    kept += (loadUnaligned<UInt128>(texts + row) == wanted) == keepsEqual ? 1 : 0;
  }
  rows.resize(kept);
  dropNullRows(column, rows);
  return true;
}

class ComparisonKernel final : public Kernel {
 public:
  explicit ComparisonKernel(Relation relation) : relation_(relation) {}

  VectorPtr apply(const Arguments& arguments) override {
    const auto result = Vector::flat(TypeKind::Boolean, arguments.rowCount);
    compareAll(relation_, flat_.get(arguments, 0), flat_.get(arguments, 1), *result);
    result->setNulls(mergeNulls(arguments.vectors, arguments.rowCount));
    return result;
  }

  bool select(const Arguments& arguments, Selection& rows) override {
    const size_t columnIndex = arguments[1].isConstant() ? 0 : 1;
    const Vector& constant = arguments[1 - columnIndex];
    if (!constant.isConstant() || constant.isNull(0)) return false;
    const Relation relation = columnIndex == 0 ? relation_ : mirrored(relation_);
    if (constant.type().physical() == PhysicalType::String) {
      const Vector& column = flat_.get(arguments, columnIndex);
      return selectByShortString(relation, column, arguments.rowCount, constant.at<StringRef>(0), rows);
    }
    return dispatchSelectable(constant.type(), [&]<typename T>() {
      return selectAsRange(relation, flat_.get(arguments, columnIndex), arguments.rowCount, constant.at<T>(0), rows);
    });
  }

 private:
  Relation relation_;
  FlatArguments flat_;
};

class NullSafeEqualityKernel final : public Kernel {
 public:
  VectorPtr apply(const Arguments& arguments) override {
    const Vector& left = flat_.get(arguments, 0);
    const Vector& right = flat_.get(arguments, 1);
    const auto result = Vector::flat(TypeKind::Boolean, arguments.rowCount);
    compareAll(Relation::Equal, left, right, *result);
    if (!left.mayHaveNulls() && !right.mayHaveNulls()) return result;
    auto* truths = result->mutableValues<bool>();
    for (size_t row = 0; row < arguments.rowCount; ++row) {
      if (left.isNull(row) || right.isNull(row)) truths[row] = left.isNull(row) && right.isNull(row);
    }
    return result;
  }

 private:
  FlatArguments flat_;
};

class BetweenKernel final : public Kernel {
 public:
  VectorPtr apply(const Arguments& arguments) override {
    const Vector& column = flat_.get(arguments, 0);
    const auto result = Vector::flat(TypeKind::Boolean, arguments.rowCount);
    const auto testAll = [&]<typename T>() {
      mapValues<T, int8_t>(column, *result, [low = arguments[1].at<T>(0), high = arguments[2].at<T>(0)](T value) {
        return (value >= low) & (value <= high);
      });
    };
    if (column.type().is(TypeKind::Double)) {
      testAll.operator()<double>();
    } else {
      dispatchInteger(column.type(), testAll);
    }
    result->setNulls(column.nullBuffer());
    return result;
  }

  bool select(const Arguments& arguments, Selection& rows) override {
    return dispatchSelectable(arguments[0].type(), [&]<typename T>() {
      rows = selectBetween(flat_.get(arguments, 0), arguments.rowCount, arguments[1].at<T>(0), arguments[2].at<T>(0));
      return true;
    });
  }

 private:
  FlatArguments flat_;
};

}  // namespace

std::unique_ptr<Kernel> makeComparisonKernel(Relation relation) { return std::make_unique<ComparisonKernel>(relation); }

std::unique_ptr<Kernel> makeNullSafeEqualityKernel() { return std::make_unique<NullSafeEqualityKernel>(); }

std::unique_ptr<Kernel> makeBetweenKernel() { return std::make_unique<BetweenKernel>(); }

}  // namespace osmia::engine
