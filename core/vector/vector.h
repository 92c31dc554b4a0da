#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/base/buffer.h"
#include "core/types/physical.h"

namespace osmia::engine {

class Vector;
using VectorPtr = std::shared_ptr<const Vector>;

/// Row numbers: the rows that a filter kept, that a join matched, or in which order a sort put them.
using Selection = PodArray<uint32_t>;
using Rows = std::span<const uint32_t>;

enum class Encoding : uint8_t {
  Flat,        ///< One value per row.
  Constant,    ///< Every row is the single row of base().
  Dictionary,  ///< Row i is row indices()[i] of base().
};

/// A column of values of one type.
///
/// 1. A vector is filled by the code that makes it, and never changes once it is shared as a VectorPtr.
/// 2. base() is always flat, and holds the NULLs of a constant or dictionary. Its address is the dictionary's
///    identity: whoever keeps the base alive may remember what it computed for each entry.
/// 3. Under a NULL, a number is arbitrary, a string or list is valid, and a struct's fields are arbitrary.
/// 4. Children may have any encoding. A struct's are at least as long as it is.
class Vector {
 public:
  /// A flat vector with uninitialised values, no NULLs and no children yet.
  static std::shared_ptr<Vector> flat(Type type, size_t size);
  /// A flat vector over existing memory. `nulls` is empty, or a byte per row that is 1 for NULL and else 0.
  static std::shared_ptr<Vector> flat(Type type, size_t size, Buffer values, Buffer nulls = {},
                                      std::vector<VectorPtr> children = {});
  /// Row 0 of `value`, `size` times.
  static VectorPtr constant(const VectorPtr& value, size_t size);
  /// The rows of `source` that `indices` (uint32_t) name. `source` may have any encoding.
  static VectorPtr dictionary(const VectorPtr& source, Buffer indices, size_t size);
  static VectorPtr allNull(const Type& type, size_t size);

  Vector(Type type, Encoding encoding, size_t size) : type_(std::move(type)), encoding_(encoding), size_(size) {}

  const Type& type() const { return type_; }
  Encoding encoding() const { return encoding_; }
  size_t size() const { return size_; }
  bool isFlat() const { return encoding_ == Encoding::Flat; }
  bool isConstant() const { return encoding_ == Encoding::Constant; }
  bool isDictionary() const { return encoding_ == Encoding::Dictionary; }

  // For any encoding. These suit a row here and there; loops use a Reader.

  /// The flat vector that holds the values: this one, or its base.
  const Vector& stored() const { return base_ ? *base_ : *this; }
  /// Where a row lies in stored().
  size_t storedRow(size_t row) const { return isFlat() ? row : isConstant() ? 0 : indices()[row]; }
  bool mayHaveNulls() const { return stored().nulls() != nullptr; }
  bool isNull(size_t row) const { return mayHaveNulls() && stored().nulls()[storedRow(row)] != 0; }
  template <typename T>
  const T& at(size_t row) const {
    return stored().values<T>()[storedRow(row)];
  }
  /// A list's children are addressed by its ListEntry, and a struct's by storedRow().
  const VectorPtr& child(size_t index) const { return stored().children_[index]; }
  const std::vector<VectorPtr>& children() const { return stored().children_; }
  /// An estimate of the memory that the rows would take in a flat vector of their own.
  size_t estimatedBytes() const;
  /// Whether the invariants above hold. It reads the rows, so it belongs in an OSMIA_DCHECK.
  bool isValid() const;

  // For a flat vector.

  template <typename T>
  const T* values() const {
    return values_.data<T>();
  }
  const uint8_t* nulls() const { return nulls_.data<uint8_t>(); }
  const Buffer& valueBuffer() const { return values_; }
  const Buffer& nullBuffer() const { return nulls_; }

  // For a constant or dictionary.

  const VectorPtr& base() const { return base_; }
  const uint32_t* indices() const { return values_.data<uint32_t>(); }
  const Buffer& indexBuffer() const { return values_; }

  // For the code that fills a flat vector.

  template <typename T>
  T* mutableValues() {
    return values_.data<T>();
  }
  /// Allocates the NULL bytes, as zeros, on first use.
  uint8_t* mutableNulls();
  void setNull(size_t row) { (nulls_ ? nulls_.data<uint8_t>() : mutableNulls())[row] = 1; }
  void setNulls(Buffer nulls) { nulls_ = std::move(nulls); }
  void setChildren(std::vector<VectorPtr> children) { children_ = std::move(children); }
  /// Keeps alive what the strings point into: a Buffer's owner(), or another vector.
  void keepAlive(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }

 private:
  Type type_;
  Encoding encoding_;
  size_t size_;
  Buffer values_;
  Buffer nulls_;
  VectorPtr base_;
  std::vector<VectorPtr> children_;
  std::vector<std::shared_ptr<const void>> owners_;
};

/// Reads a vector of any encoding in a loop. T is the C++ type of its PhysicalType.
template <typename T>
class Reader {
 public:
  explicit Reader(const Vector& vector)
      : values_(vector.stored().values<T>()),
        nulls_(vector.stored().nulls()),
        indices_(vector.isDictionary() ? vector.indices() : nullptr),
        rowMask_(vector.isConstant() ? 0 : ~size_t{0}) {}

  const T& operator[](size_t row) const { return values_[storedRow(row)]; }
  bool isNull(size_t row) const { return nulls_ != nullptr && nulls_[storedRow(row)] != 0; }
  bool mayHaveNulls() const { return nulls_ != nullptr; }
  size_t storedRow(size_t row) const { return indices_ != nullptr ? indices_[row] : row & rowMask_; }

 private:
  const T* values_;
  const uint8_t* nulls_;
  const uint32_t* indices_;
  size_t rowMask_;
};

/// The number of rows that operators pass on at a time.
inline constexpr size_t kBatchSize = 2048;

/// Rows, column by column. Every column has rowCount rows; there may be no columns at all.
struct Batch {
  std::vector<VectorPtr> columns;
  size_t rowCount = 0;

  size_t estimatedBytes() const;
  /// Whether every column is there, is valid and has rowCount rows. For an OSMIA_DCHECK.
  bool isValid() const;
};

}  // namespace osmia::engine
