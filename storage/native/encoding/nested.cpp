// ARRAY, MAP and STRUCT values. Each child is stored whole, in an encoding of its own.

#include "core/base/error.h"
#include "core/vector/reshape.h"
#include "storage/native/encoding/encodings.h"
#include "storage/native/encoding/integer_sequence.h"
#include "storage/native/encoding/null_bitmap.h"

namespace osmia::engine {
namespace {

class Children {
 public:
  Children(ByteReader& in, const Type& type, size_t count) {
    for (const Field& field : type.fields()) children_.push_back(StoredValues::parse(in, field.type, count));
  }

  std::vector<VectorPtr> read(size_t begin, size_t count) const {
    std::vector<VectorPtr> vectors;
    vectors.reserve(children_.size());
    for (const StoredValuesPtr& child : children_) vectors.push_back(child->read(begin, count));
    return vectors;
  }

  const StoredValues& operator[](size_t index) const { return *children_[index]; }

  size_t memoryBytes() const {
    size_t bytes = 0;
    for (const StoredValuesPtr& child : children_) bytes += child->memoryBytes();
    return bytes;
  }

 private:
  std::vector<StoredValuesPtr> children_;
};

/// Where each list starts, and then where the last one ends.
PodArray<uint32_t> parseOffsets(ByteReader& in, size_t count) {
  const IntegerSequence lengths(in, count);
  PodArray<uint32_t> offsets(count + 1);
  lengths.read(0, count, offsets.data() + 1);
  uint64_t total = offsets[0] = 0;
  for (uint32_t& offset : offsets) offset = static_cast<uint32_t>(total += offset);
  if (total > UINT32_MAX) throw SqlError("the lists have too many elements");
  return offsets;
}

class ListValues final : public StoredValues {
 public:
  ListValues(ByteReader& in, Type type, size_t count)
      : type_(std::move(type)),
        nulls_(in, count),
        offsets_(parseOffsets(in, count)),
        children_(in, type_, offsets_.back()) {}

  VectorPtr read(size_t begin, size_t count) const override {
    const uint32_t* offsets = offsets_.data() + begin;
    const uint32_t first = offsets[0];
    Buffer entries = Buffer::of<ListEntry>(count);
    auto* lists = entries.data<ListEntry>();
    for (size_t row = 0; row < count; ++row) lists[row] = {offsets[row] - first, offsets[row + 1] - offsets[row]};
    return Vector::flat(type_, count, std::move(entries), nulls_.read(begin, count),
                        children_.read(first, offsets[count] - first));
  }

  size_t memoryBytes() const override {
    return nulls_.memoryBytes() + offsets_.memoryBytes() + children_.memoryBytes();
  }

 private:
  Type type_;
  NullBitmap nulls_;
  PodArray<uint32_t> offsets_;
  Children children_;
};

class StructValues final : public StoredValues {
 public:
  StructValues(ByteReader& in, Type type, size_t count)
      : type_(std::move(type)), nulls_(in, count), children_(in, type_, count) {}

  VectorPtr read(size_t begin, size_t count) const override {
    return Vector::flat(type_, count, {}, nulls_.read(begin, count), children_.read(begin, count));
  }

  VectorPtr readFields(size_t begin, size_t count, const FieldUse& use) const override {
    if (use.fields.empty()) return read(begin, count);
    std::vector<VectorPtr> fields;
    for (const FieldUse& field : use.fields) {
      fields.push_back(field.isRead ? children_[fields.size()].readFields(begin, count, field)
                                    : Vector::allNull(type_.child(fields.size()), count));
    }
    return Vector::flat(type_, count, {}, nulls_.read(begin, count), std::move(fields));
  }

  size_t memoryBytes() const override { return nulls_.memoryBytes() + children_.memoryBytes(); }

 private:
  Type type_;
  NullBitmap nulls_;
  Children children_;
};

}  // namespace

void writeLists(ByteWriter& out, const Vector& values) {
  const auto* lists = values.values<ListEntry>();
  PodArray<int64_t> lengths(values.size());
  uint64_t total = 0;
  for (size_t row = 0; row < values.size(); ++row) total += lengths[row] = values.isNull(row) ? 0 : lists[row].length;
  if (total > UINT32_MAX) throw SqlError("a row group holds more than {} elements of arrays or maps", UINT32_MAX);
  Selection elements(total);
  uint32_t* next = elements.data();
  for (size_t row = 0; row < values.size(); ++row) {
    for (uint32_t i = 0; i < lengths[row]; ++i) *next++ = lists[row].offset + i;
  }
  out.write(ValueEncoding::Lists);
  NullBitmap::write(out, values);
  IntegerSequence::write(out, lengths, 4);
  for (const VectorPtr& child : values.children()) StoredValues::write(out, take(child, elements));
}

StoredValuesPtr parseLists(ByteReader& in, const Type& type, size_t count) {
  return std::make_unique<ListValues>(in, type, count);
}

void writeStructs(ByteWriter& out, const Vector& values) {
  out.write(ValueEncoding::Structs);
  NullBitmap::write(out, values);
  for (const VectorPtr& child : values.children()) StoredValues::write(out, slice(child, 0, values.size()));
}

StoredValuesPtr parseStructs(ByteReader& in, const Type& type, size_t count) {
  return std::make_unique<StructValues>(in, type, count);
}

}  // namespace osmia::engine
