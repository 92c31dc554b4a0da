#include "core/vector/reshape.h"

#include <algorithm>
#include <numeric>

#include "core/vector/vector_builder.h"

namespace osmia::engine {
namespace {

template <typename T>
Buffer gather(const T* __restrict values, Rows rows) {
  Buffer gathered = Buffer::of<T>(rows.size());
  T* __restrict out = gathered.data<T>();
  const uint32_t* __restrict indices = rows.data();
  const size_t count = rows.size();
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) out[i] = values[indices[i]];
  return gathered;
}

/// A flat vector with new values and NULLs that shares the strings or list elements of `source`.
std::shared_ptr<Vector> derive(const VectorPtr& source, size_t size, Buffer values, Buffer nulls) {
  auto derived = Vector::flat(source->type(), size, std::move(values), std::move(nulls), source->children());
  if (source->type().physical() == PhysicalType::String) derived->keepAlive(source);
  return derived;
}

template <typename Reshape>
std::vector<VectorPtr> reshapeEach(const std::vector<VectorPtr>& vectors, const Reshape& reshape) {
  std::vector<VectorPtr> reshaped;
  reshaped.reserve(vectors.size());
  for (const VectorPtr& vector : vectors) reshaped.push_back(reshape(vector));
  return reshaped;
}

VectorPtr takeFlat(const VectorPtr& source, Rows rows) {
  Buffer nulls = source->nulls() != nullptr ? gather(source->nulls(), rows) : Buffer();
  if (source->type().is(TypeKind::Struct)) {
    auto fields = reshapeEach(source->children(), [&](const VectorPtr& field) { return take(field, rows); });
    return Vector::flat(source->type(), rows.size(), {}, std::move(nulls), std::move(fields));
  }
  Buffer values = dispatchWidth(source->type(), [&]<typename T>() { return gather(source->values<T>(), rows); });
  return derive(source, rows.size(), std::move(values), std::move(nulls));
}

/// About as many NULL bytes as SIMD compares in the time that it takes to test one row of a dictionary.
constexpr size_t kBytesScannedPerRow = 16;

/// Whether `field` is flat, and NULL in all the NULL rows of the flat vector `structs`.
bool isNullWherever(const Vector& field, const Vector& structs) {
  if (!field.isFlat() || !field.mayHaveNulls()) return false;
  const uint8_t* structIsNull = structs.nulls();
  const uint8_t* fieldIsNull = field.nulls();
  uint8_t hasValue = 0;
  for (size_t row = 0; row < structs.size(); ++row) hasValue |= structIsNull[row] & ~fieldIsNull[row];
  return hasValue == 0;
}

}  // namespace

VectorPtr take(const VectorPtr& source, Rows rows) {
  switch (source->encoding()) {
    case Encoding::Constant: return Vector::constant(source, rows.size());
    case Encoding::Dictionary: return Vector::dictionary(source->base(), gather(source->indices(), rows), rows.size());
    default: return takeFlat(source, rows);
  }
}

Batch take(const Batch& batch, Rows rows) {
  return {reshapeEach(batch.columns, [&](const VectorPtr& column) { return take(column, rows); }), rows.size()};
}

VectorPtr slice(const VectorPtr& source, size_t begin, size_t count) {
  if (begin == 0 && count == source->size()) return source;
  if (source->isConstant()) return Vector::constant(source, count);
  if (source->isDictionary()) {
    constexpr size_t kWidth = sizeof(uint32_t);
    return Vector::dictionary(source->base(), source->indexBuffer().slice(begin * kWidth, count * kWidth), count);
  }
  Buffer nulls = source->nullBuffer() ? source->nullBuffer().slice(begin, count) : Buffer();
  if (source->type().is(TypeKind::Struct)) {
    auto fields = reshapeEach(source->children(), [&](const VectorPtr& field) { return slice(field, begin, count); });
    return Vector::flat(source->type(), count, {}, std::move(nulls), std::move(fields));
  }
  const size_t width = source->type().width();
  return derive(source, count, source->valueBuffer().slice(begin * width, count * width), std::move(nulls));
}

Batch slice(const Batch& batch, size_t begin, size_t count) {
  return {reshapeEach(batch.columns, [&](const VectorPtr& column) { return slice(column, begin, count); }), count};
}

VectorPtr flatten(const VectorPtr& source) {
  if (source->isFlat()) return source;
  if (source->isDictionary()) return takeFlat(source->base(), Rows(source->indices(), source->size()));
  return takeFlat(source->base(), Selection(source->size(), 0));
}

VectorPtr scatter(const VectorPtr& source, Rows rows, size_t size) {
  if (rows.empty()) return Vector::allNull(source->type(), size);
  Buffer nulls(size);
  std::memset(nulls.data(), 1, size);
  for (size_t i = 0; i < rows.size(); ++i) nulls.data()[rows[i]] = source->isNull(i) ? 1 : 0;

  Selection storedRows(size, static_cast<uint32_t>(source->storedRow(0)));
  for (size_t i = 0; i < rows.size(); ++i) storedRows[rows[i]] = static_cast<uint32_t>(source->storedRow(i));
  const VectorPtr spread = takeFlat(source->isFlat() ? source : source->base(), storedRows);
  return derive(spread, size, spread->valueBuffer(), std::move(nulls));
}

VectorPtr concatenate(const Type& type, std::span<const VectorPtr> parts) {
  if (parts.size() == 1) return flatten(parts[0]);
  size_t size = 0;
  for (const VectorPtr& part : parts) size += part->size();
  VectorBuilder builder(type, size);
  for (const VectorPtr& part : parts) builder.appendShared(part);
  return builder.finish();
}

Batch concatenate(const std::vector<Type>& types, std::span<const Batch> batches) {
  Batch whole;
  for (const Batch& batch : batches) whole.rowCount += batch.rowCount;
  std::vector<VectorPtr> parts(batches.size());
  for (size_t column = 0; column < types.size(); ++column) {
    for (size_t i = 0; i < batches.size(); ++i) parts[i] = batches[i].columns[column];
    whole.columns.push_back(concatenate(types[column], parts));
  }
  return whole;
}

VectorPtr structField(const VectorPtr& source, size_t field) {
  const size_t size = source->size();
  VectorPtr values = source->child(field);
  if (source->isConstant()) values = Vector::constant(values, size);
  if (source->isDictionary()) values = Vector::dictionary(values, source->indexBuffer(), size);
  if (source->isFlat()) values = slice(values, 0, size);
  if (!source->mayHaveNulls()) return values;
  if (source->isDictionary() && source->base()->size() <= kBytesScannedPerRow * size &&
      isNullWherever(*source->child(field), *source->base())) {
    return values;
  }

  bool hidesValue = false;
  for (size_t row = 0; row < size && !hidesValue; ++row) hidesValue = source->isNull(row) && !values->isNull(row);
  if (!hidesValue) return values;
  values = flatten(values);
  const VectorPtr both[] = {source, values};
  return derive(values, size, values->valueBuffer(), mergeNulls(both, size));
}

VectorPtr relabel(const VectorPtr& source, const Type& type) {
  if (source->type() == type) return source;
  if (source->isConstant()) return Vector::constant(relabel(source->base(), type), source->size());
  if (source->isDictionary()) {
    return Vector::dictionary(relabel(source->base(), type), source->indexBuffer(), source->size());
  }
  std::vector<VectorPtr> children;
  for (size_t i = 0; i < type.fields().size(); ++i) children.push_back(relabel(source->child(i), type.child(i)));
  auto relabelled =
      Vector::flat(type, source->size(), source->valueBuffer(), source->nullBuffer(), std::move(children));
  relabelled->keepAlive(source);
  return relabelled;
}

Buffer mergeNulls(std::span<const VectorPtr> vectors, size_t size) {
  Buffer merged;
  for (const VectorPtr& vector : vectors) {
    if (!vector->mayHaveNulls() || (vector->isConstant() && !vector->isNull(0))) continue;
    Buffer nulls = vector->nullBuffer();
    if (vector->isDictionary()) nulls = gather(vector->stored().nulls(), Rows(vector->indices(), size));
    if (vector->isConstant()) std::memset((nulls = Buffer(size)).data(), 1, size);
    if (merged) {
      Buffer either(size);
      std::transform(nulls.data(), nulls.data() + size, merged.data(), either.data(), std::bit_or<>());
      nulls = std::move(either);
    }
    merged = std::move(nulls);
  }
  return merged;
}

Selection rowsNotNull(const Buffer& nulls, size_t size) {
  if (!nulls || std::memchr(nulls.data(), 1, size) == nullptr) return consecutiveRows(0, size);
  Selection rows(size);
  uint32_t* out = rows.data();
  const char* isNull = nulls.data();
  size_t count = 0;
  for (uint32_t row = 0; row < size; ++row) {
    out[count] = row;
    count += 1 - isNull[row];
  }
  rows.resize(count);
  return rows;
}

Selection consecutiveRows(size_t begin, size_t count) {
  Selection rows(count);
  std::iota(rows.begin(), rows.end(), static_cast<uint32_t>(begin));
  return rows;
}

}  // namespace osmia::engine
