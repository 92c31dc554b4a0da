#include "core/vector/value.h"

#include "core/vector/compare.h"
#include "core/vector/vector_builder.h"

namespace osmia::engine {
namespace {

template <typename Append>
VectorPtr buildRow(const Type& type, const Append& append) {
  VectorBuilder builder(type, 1);
  append(builder);
  return builder.finish();
}

}  // namespace

Value::Value(const Vector& source, size_t row)
    : row_(buildRow(source.type(), [&](VectorBuilder& builder) { builder.appendRow(source, row); })) {}

Value Value::null(const Type& type) {
  return Value(buildRow(type, [](VectorBuilder& builder) { builder.appendNull(); }));
}

Value Value::integer(Int128 value, const Type& type) {
  return Value(buildRow(type, [&](VectorBuilder& builder) { builder.appendInteger(value); }));
}

Value Value::floating(double value, const Type& type) {
  return Value(buildRow(type, [&](VectorBuilder& builder) {
    if (type.is(TypeKind::Float)) return builder.append(static_cast<float>(value));
    builder.append(value);
  }));
}

Value Value::string(std::string_view text, const Type& type) {
  auto row = Vector::flat(type, 1);
  if (text.size() > StringRef::kInlineSize) {
    const Buffer copy = Buffer::copyOf(text);
    row->keepAlive(copy.owner());
    text = copy.view();
  }
  *row->mutableValues<StringRef>() = StringRef(text);
  return Value(std::move(row));
}

Int128 Value::asInt128() const {
  if (type().physical() == PhysicalType::Int128) return row_->at<Int128>(0);
  return dispatchInteger(type(), [&]<typename T>() -> Int128 { return row_->at<T>(0); });
}

double Value::asDouble() const { return type().is(TypeKind::Float) ? row_->at<float>(0) : row_->at<double>(0); }

int Value::compare(const Value& other) const { return compareRows(*row_, 0, *other.row_, 0); }

}  // namespace osmia::engine
