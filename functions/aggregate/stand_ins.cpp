#include "functions/aggregate/stand_ins.h"

#include <algorithm>

#include "core/types/decimal.h"
#include "core/vector/row_bytes.h"
#include "functions/operators/flat_loops.h"

namespace osmia::engine {
namespace {

VectorPtr writeKeys(const Arguments& arguments) {
  VectorBuilder keys(TypeKind::Binary, arguments.rowCount);
  std::string bytes;
  ByteWriter out(bytes);
  for (size_t row = 0; row < arguments.rowCount; ++row) {
    bytes.clear();
    writeRow(out, arguments[0], row);
    keys.appendString(bytes);
  }
  return keys.finish();
}

VectorPtr widenHeldNumbers(const Arguments& arguments) {
  const auto numbers = Vector::flat(TypeKind::Double, arguments.rowCount);
  FlatArguments flat;
  dispatchNumber(arguments[0].type(),
                 [&]<typename T>() { mapValues<T, double>(flat.get(arguments, 0), *numbers, std::identity()); });
  return numbers;
}

}  // namespace

ExprPtr asKey(const ExprPtr& value) {
  if (value->type().physical() == PhysicalType::String) return value;
  return Expr::call({"as_key", {}, kernelOf(writeKeys)}, TypeKind::Binary, {value});
}

void appendFromKey(std::string_view key, VectorBuilder& out) {
  if (out.type().physical() == PhysicalType::String) return out.appendString(key);
  ByteReader in(key);
  readRow(in, out);
}

ExprPtr asHeldNumber(const ExprPtr& value) {
  if (value->type().is(TypeKind::Double)) return value;
  return Expr::call({"as_held_number", {}, kernelOf(widenHeldNumbers)}, TypeKind::Double, {value});
}

void appendFromHeldNumber(double number, VectorBuilder& out) {
  const Type& type = out.type();
  if (type.is(TypeKind::Double)) return out.append(number);
  if (type.is(TypeKind::Float)) return out.append(static_cast<float>(number));
  // A value near the end of its type may have been rounded past it.
  const Int128 greatest = type.is(TypeKind::Decimal) ? kPowersOfTen[type.precision()] - 1 : INT64_MAX;
  const Int128 least = type.is(TypeKind::Decimal) ? -greatest : INT64_MIN;
  out.appendInteger(std::clamp(static_cast<Int128>(number), least, greatest));
}

}  // namespace osmia::engine
