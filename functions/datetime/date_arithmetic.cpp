#include "functions/datetime/date_arithmetic.h"

#include "core/time/timestamp_steps.h"
#include "core/types/coercion.h"
#include "core/types/decimal.h"
#include "functions/expression/evaluator.h"
#include "functions/registry/plain_scalar.h"

namespace osmia::engine {
namespace {

bool isTemporal(const Type& type) { return isPointInTime(type) || type.isInterval(); }
/// Text and NULL take whichever type suits the other operand.
bool isOpen(const Type& type) { return type.is(TypeKind::String) || type.is(TypeKind::Null); }

[[noreturn]] void failOperands(const CallSite& site) {
  throw SqlError("`{}` cannot be applied to {} and {}", site.name(), site.type(0).toString(), site.type(1).toString());
}

void convert(CallSite& site, size_t index, const Type& type) { site.replace(index, site.cast(site[index], type)); }

void swapOperands(CallSite& site) {
  ExprPtr first = site[0];
  site.replace(0, site[1]);
  site.replace(1, std::move(first));
}

template <typename Callable>
ExprPtr callWith(const CallSite& site, const Type& result, Callable function) {
  return site.call(result, plainKernel(result, function));
}

/// Calls `action.operator()<T>()` with the integer that holds an interval type.
template <typename Action>
ExprPtr dispatchInterval(const Type& type, const Action& action) {
  if (type.is(TypeKind::YearMonthInterval)) return action.template operator()<int32_t>();
  return action.template operator()<int64_t>();
}

/// Unlike integers, intervals never wrap in Spark.
template <typename T>
T checkedAmount(Int128 amount) {
  if (amount != static_cast<T>(amount)) throw SqlError("the interval overflows");
  return static_cast<T>(amount);
}

template <typename T>
T roundedAmount(double amount) {
  constexpr double kBeyondAnyInterval = 1e30;
  return checkedAmount<T>(
      static_cast<Int128>(std::abs(amount) < kBeyondAnyInterval ? std::round(amount) : kBeyondAnyInterval));
}

template <typename Number>
Number checkedDivisor(Number divisor) {
  if (divisor == 0) throw SqlError("an interval cannot be divided by zero");
  return divisor;
}

ExprPtr bindNegation(CallSite& site) {
  if (!site.type(0).isInterval()) site.failArgument(0, "a number or an interval");
  return dispatchInterval(site.type(0), [&]<typename T>() {
    return callWith(site, site.type(0), [](T amount) { return checkedAmount<T>(-Int128{amount}); });
  });
}

/// An interval times, or divided by, a number, rounded half up to a month or a microsecond.
ExprPtr bindScaling(CallSite& site) {
  const bool divides = site.name() == "/";
  const bool isSwapped = !divides && site.type(1).isInterval();
  const Type interval = site.type(isSwapped ? 1 : 0);
  const Type number = site.type(isSwapped ? 0 : 1);
  if (!interval.isInterval() || (!number.isNumeric() && !isOpen(number))) failOperands(site);
  if (isSwapped) swapOperands(site);
  const bool isExact = number.isInteger() || number.is(TypeKind::Decimal);
  convert(site, 1, isExact ? Type::decimal(Type::kMaxDecimalPrecision, number.scale()) : TypeKind::Double);
  return dispatchInterval(interval, [&]<typename T>() {
    if (!isExact) {
      return callWith(site, interval.kind(), [divides](T amount, double factor) {
        const auto size = static_cast<double>(amount);
        return roundedAmount<T>(divides ? size / checkedDivisor(factor) : size * factor);
      });
    }
    return callWith(site, interval.kind(), [divides, one = kPowersOfTen[number.scale()]](T amount, Int128 unscaled) {
      const Int128 numerator = divides ? one : unscaled;
      const Int128 denominator = divides ? checkedDivisor(unscaled) : one;
      Int128 product = 0;
      if (__builtin_mul_overflow(numerator, amount, &product)) {
        return roundedAmount<T>(static_cast<double>(numerator) / static_cast<double>(denominator) *
                                static_cast<double>(amount));
      }
      return checkedAmount<T>(denominator < 0 ? divideHalfUp(-product, -denominator)
                                              : divideHalfUp(product, denominator));
    });
  });
}

ExprPtr bindIntervalSum(CallSite& site, int sign) {
  if (!commonType(site.type(0), site.type(1))) failOperands(site);
  const Type type = site.unifyAll();
  return dispatchInterval(type, [&]<typename T>() {
    return callWith(site, type, [sign](T left, T right) { return checkedAmount<T>(left + Int128{right} * sign); });
  });
}

/// A DATE stays one when it moves by days or more, and text stays text.
ExprPtr bindStep(CallSite& site, int sign) {
  const Type start = site.type(0);
  const bool byMonths = site.type(1).is(TypeKind::YearMonthInterval);
  if (start.is(TypeKind::Date) && byMonths) {
    return callWith(site, start, [sign](Date date, int32_t months) {
      return static_cast<int32_t>(addMonths(date.days, sign * months));
    });
  }
  if (start.is(TypeKind::Date) && site.type(1).lastUnit() == IntervalUnit::Day) {
    return callWith(site, start, [sign](Date date, int64_t microseconds) {
      return static_cast<int32_t>(date.days + sign * (microseconds / kMicrosPerDay));
    });
  }
  convert(site, 0, TypeKind::Timestamp);
  const ExprPtr moved = dispatchInterval(site.type(1), [&]<typename T>() {
    return callWith(site, TypeKind::Timestamp, [sign](const StatementContext& context, int64_t instant, T amount) {
      if constexpr (std::is_same_v<T, int32_t>) return addMonthsToTimestamp(instant, sign * amount, context.timeZone());
      return addDayTimeToTimestamp(instant, sign * amount, context.timeZone());
    });
  });
  return start.is(TypeKind::String) ? site.cast(foldIfConstant(moved, site.context()), start) : moved;
}

/// The distance between two readings of the wall clock.
ExprPtr bindDifference(CallSite& site) {
  const bool hasTime = site.type(0).is(TypeKind::Timestamp) || site.type(1).is(TypeKind::Timestamp);
  for (const size_t index : {0, 1}) convert(site, index, hasTime ? TypeKind::Timestamp : TypeKind::Date);
  if (!hasTime) {
    return callWith(site, Type::interval(IntervalUnit::Day, IntervalUnit::Day), [](Date end, Date start) {
      return checkedAmount<int64_t>((Int128{end.days} - start.days) * kMicrosPerDay);
    });
  }
  return callWith(site, TypeKind::DayTimeInterval, [](const StatementContext& context, int64_t end, int64_t start) {
    return context.timeZone().toWallClock(end) - context.timeZone().toWallClock(start);
  });
}

/// `start + step` or `start - step`; null if the two are no such pair.
ExprPtr bindMove(CallSite& site, int sign) {
  const Type start = site.type(0);
  const Type step = site.type(1);
  if (step.isInterval() && (isPointInTime(start) || start.is(TypeKind::String))) return bindStep(site, sign);
  if (start.is(TypeKind::Date) && step.isInteger()) {
    return site.invoke(sign > 0 ? "date_add" : "date_sub", site.arguments());
  }
  if (isPointInTime(start) && step.is(TypeKind::Null)) return Expr::literal(Value::null(TypeKind::Timestamp));
  return nullptr;
}

ExprPtr bindSumOrDifference(CallSite& site, int sign) {
  const auto both = [&](const auto& accepts) { return accepts(site.type(0)) && accepts(site.type(1)); };
  if (both([](const Type& type) { return type.isInterval() || type.is(TypeKind::Null); })) {
    return bindIntervalSum(site, sign);
  }
  if (sign < 0 && both([](const Type& type) { return isPointInTime(type) || isOpen(type); })) {
    return bindDifference(site);
  }
  if (ExprPtr moved = bindMove(site, sign)) return moved;
  if (sign > 0) {
    CallSite swapped = site;
    swapOperands(swapped);
    if (ExprPtr moved = bindMove(swapped, sign)) return moved;
  }
  failOperands(site);
}

}  // namespace

ExprPtr bindDateArithmetic(CallSite& site) {
  if (std::ranges::none_of(typesOf(site.arguments()), isTemporal)) return nullptr;
  if (site.size() == 1) return site.name() == "+" ? site[0] : bindNegation(site);
  if (site.name() == "+" || site.name() == "-") return bindSumOrDifference(site, site.name() == "+" ? 1 : -1);
  if (site.name() == "*" || site.name() == "/") return bindScaling(site);
  failOperands(site);
}

}  // namespace osmia::engine
