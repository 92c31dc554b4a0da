#include "core/vector/compare.h"

#include <algorithm>

namespace osmia::engine {
namespace {

constexpr uint64_t kNullHash = 0xBF58476D1CE4E5B9;

int compareChildren(const Vector& left, size_t leftRow, const Vector& right, size_t rightRow) {
  for (size_t i = 0; i < left.children().size(); ++i) {
    if (const int order = compareRows(*left.child(i), leftRow, *right.child(i), rightRow)) return order;
  }
  return 0;
}

int compareLists(const Vector& left, ListEntry leftList, const Vector& right, ListEntry rightList) {
  for (uint32_t i = 0; i < std::min(leftList.length, rightList.length); ++i) {
    if (const int order = compareChildren(left, leftList.offset + i, right, rightList.offset + i)) return order;
  }
  return leftList.length < rightList.length ? -1 : leftList.length > rightList.length ? 1 : 0;
}

uint64_t hashChildren(uint64_t seed, const Vector& vector, size_t row) {
  for (const VectorPtr& child : vector.children()) seed = combineHashes(seed, hashRow(*child, row));
  return seed;
}

void hashColumn(const Vector& column, size_t rowCount, uint64_t* __restrict hashes) {
  if (column.isDictionary() && column.base()->size() < rowCount / 2) {
    PodArray<uint64_t> entryHashes(column.base()->size());
    hashColumn(*column.base(), entryHashes.size(), entryHashes.data());
    for (size_t row = 0; row < rowCount; ++row) hashes[row] = entryHashes[column.indices()[row]];
    return;
  }
  if (column.type().isNested()) {
    for (size_t row = 0; row < rowCount; ++row) hashes[row] = hashRow(column, row);
    return;
  }
  dispatchScalar(column.type(), [&]<typename T>() {
    if (column.isFlat() && !column.mayHaveNulls()) {
      const T* values = column.values<T>();
      for (size_t row = 0; row < rowCount; ++row) hashes[row] = hashValue(values[row]);
      return;
    }
    const Reader<T> values(column);
    for (size_t row = 0; row < rowCount; ++row) hashes[row] = values.isNull(row) ? kNullHash : hashValue(values[row]);
  });
}

}  // namespace

int compareRows(const Vector& left, size_t leftRow, const Vector& right, size_t rightRow) {
  const bool leftIsNull = left.isNull(leftRow);
  const bool rightIsNull = right.isNull(rightRow);
  if (leftIsNull || rightIsNull) return static_cast<int>(rightIsNull) - static_cast<int>(leftIsNull);
  switch (left.type().physical()) {
    case PhysicalType::List:
      return compareLists(left, left.at<ListEntry>(leftRow), right, right.at<ListEntry>(rightRow));
    case PhysicalType::Struct: return compareChildren(left, left.storedRow(leftRow), right, right.storedRow(rightRow));
    default:
      return dispatchScalar(left.type(), [&]<typename T>() {
        const T& leftValue = left.at<T>(leftRow);
        const T& rightValue = right.at<T>(rightRow);
        return sqlEquals(leftValue, rightValue) ? 0 : sqlLess(leftValue, rightValue) ? -1 : 1;
      });
  }
}

uint64_t hashRow(const Vector& vector, size_t row) {
  if (vector.isNull(row)) return kNullHash;
  switch (vector.type().physical()) {
    case PhysicalType::List: {
      const ListEntry list = vector.at<ListEntry>(row);
      uint64_t hash = hashWord(list.length);
      for (uint32_t element = list.offset; element < list.end(); ++element) hash = hashChildren(hash, vector, element);
      return hash;
    }
    case PhysicalType::Struct: return hashChildren(0, vector, vector.storedRow(row));
    default: return dispatchScalar(vector.type(), [&]<typename T>() { return hashValue(vector.at<T>(row)); });
  }
}

void hashRows(std::span<const VectorPtr> columns, size_t rowCount, uint64_t* hashes) {
  if (columns.empty()) {
    std::fill_n(hashes, rowCount, kNullHash);
    return;
  }
  hashColumn(*columns[0], rowCount, hashes);
  if (columns.size() == 1) return;
  PodArray<uint64_t> more(rowCount);
  for (const VectorPtr& column : columns.subspan(1)) {
    hashColumn(*column, rowCount, more.data());
    for (size_t row = 0; row < rowCount; ++row) hashes[row] = combineHashes(hashes[row], more[row]);
  }
}

}  // namespace osmia::engine
