#pragma once

#include "core/base/arena.h"
#include "core/vector/vector.h"

namespace osmia::engine {

/// Builds a flat vector of any type by appending rows.
///
/// A list is built by appending its elements to child(0) (and child(1) for a map's values), then closeList(); a
/// struct by appending one value to every child, then closeStruct().
class VectorBuilder {
 public:
  explicit VectorBuilder(Type type, size_t expectedRows = 0);

  const Type& type() const { return type_; }
  size_t size() const { return size_; }
  /// Whether the next append allocates.
  bool isFull() const { return size_ + 1 > capacity_; }
  size_t memoryBytes() const;

  /// T is exactly the C++ type of the PhysicalType: int8_t for a BOOLEAN.
  template <typename T>
  void append(const T& value) {
    reserveMore(1);
    values_.data<T>()[size_++] = value;
  }
  void appendNull();
  /// For any type held as an integer, DECIMAL of either width included. Wraps to the type's width.
  void appendInteger(Int128 value);

  /// Copies the text.
  void appendString(std::string_view text) {
    append(StringRef(text.size() <= StringRef::kInlineSize ? text : copyText(text)));
  }
  /// Does not copy a long text, which must lie in something passed to keepAlive().
  void appendBorrowed(std::string_view text) { append(StringRef(text)); }
  void keepAlive(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }

  VectorBuilder& child(size_t index) { return children_[index]; }
  void closeList();
  void closeStruct();

  // These copy from a vector of the same type in any encoding, strings and children included.
  void appendRow(const Vector& source, size_t row);
  void appendRows(const Vector& source, Rows rows);
  void appendRange(const Vector& source, size_t begin, size_t count);

  /// Appends every row, and keeps `source` alive instead of copying its strings.
  void appendShared(const VectorPtr& source);

  /// Drops the rows from `size` on, and any children appended to a list or struct that was not closed.
  void truncate(size_t size);

  /// The rows so far, for reading before the next append. It owns none of its strings.
  VectorPtr peek() const;

  /// The builder is empty afterwards, and can be used again.
  std::shared_ptr<Vector> finish();

 private:
  void reserveMore(size_t count) {
    if (size_ + count > capacity_) grow(size_ + count);
  }
  void grow(size_t leastCapacity);
  uint8_t* mutableNulls();
  std::string_view copyText(std::string_view text);
  /// Appends the values and NULLs of a flat vector as they are, so strings and lists still refer to the source.
  void appendShallow(const Vector& source, Rows rows);
  void appendShallow(const Vector& source, size_t begin, size_t count);
  /// Copies what the rows from `begin` on still refer to in `source`.
  void ownStrings(size_t begin);
  void ownElements(const Vector& source, size_t begin);

  Type type_;
  size_t width_;
  size_t expectedRows_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  size_t closedElements_ = 0;
  Buffer values_;
  Buffer nulls_;  // Absent until the first NULL; then zero beyond size_.
  Arena strings_;
  std::vector<VectorBuilder> children_;
  std::vector<std::shared_ptr<const void>> owners_;
};

/// Builds a Batch from rows copied out of other batches.
class BatchBuilder {
 public:
  explicit BatchBuilder(const std::vector<Type>& types, size_t expectedRows = 0);

  void append(const Batch& batch);
  void appendRows(const Batch& batch, Rows rows);
  void appendRow(const Batch& batch, size_t row);
  size_t size() const { return size_; }
  size_t memoryBytes() const;
  Batch finish();

 private:
  std::vector<VectorBuilder> columns_;
  size_t size_ = 0;
};

}  // namespace osmia::engine
