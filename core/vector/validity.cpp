// The invariants of vector.h, as debug checks test them.

#include <algorithm>

#include "core/vector/vector.h"

namespace osmia::engine {
namespace {

/// Many batches may refer to one long base or child, such as a join's build side. To read all of it for each of them
/// would take quadratic time, so only its shape is checked.
constexpr size_t kLongestChildToRead = 4 * kBatchSize;

/// What can be seen without reading a row: the types, the encodings and the sizes of the buffers.
bool hasValidShape(const Vector& vector) {
  const Type& type = vector.type();
  if (!vector.isFlat()) {
    const VectorPtr& base = vector.base();
    if (!base || !base->isFlat() || base->type() != type || !hasValidShape(*base)) return false;
    if (vector.isConstant()) return base->size() == 1;
    return vector.indexBuffer().size() >= vector.size() * sizeof(uint32_t);
  }
  if (vector.base() || vector.valueBuffer().size() < vector.size() * type.width()) return false;
  if (vector.nullBuffer() && vector.nullBuffer().size() < vector.size()) return false;
  if (vector.children().size() != type.fields().size()) return false;
  for (size_t i = 0; i < type.fields().size(); ++i) {
    const VectorPtr& child = vector.child(i);
    if (!child || child->type() != type.child(i) || !hasValidShape(*child)) return false;
    if (type.is(TypeKind::Struct) && child->size() < vector.size()) return false;
  }
  return true;
}

bool isValidRow(const Vector& flat, size_t row) {
  if (row >= flat.size()) return false;
  if (flat.nulls() != nullptr && flat.nulls()[row] > 1) return false;
  const Type& type = flat.type();
  if (type.physical() == PhysicalType::String) return flat.values<StringRef>()[row].size() <= StringRef::kMaxSize;
  if (type.physical() == PhysicalType::List) {
    const ListEntry list = flat.values<ListEntry>()[row];
    const size_t end = size_t{list.offset} + list.length;
    return std::ranges::all_of(flat.children(), [&](const VectorPtr& child) { return end <= child->size(); });
  }
  return true;
}

bool hasValidRows(const Vector& vector) {
  const size_t distinctRows = vector.isConstant() ? 1 : vector.size();
  for (size_t row = 0; row < distinctRows; ++row) {
    if (!isValidRow(vector.stored(), vector.storedRow(row))) return false;
  }
  return std::ranges::all_of(vector.children(), [](const VectorPtr& child) {
    return child->size() > kLongestChildToRead || hasValidRows(*child);
  });
}

}  // namespace

bool Vector::isValid() const { return hasValidShape(*this) && hasValidRows(*this); }

bool Batch::isValid() const {
  return std::ranges::all_of(
      columns, [&](const VectorPtr& column) { return column && column->size() == rowCount && column->isValid(); });
}

}  // namespace osmia::engine
