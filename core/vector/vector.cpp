#include "core/vector/vector.h"

#include <algorithm>

#include "core/vector/reshape.h"
#include "core/vector/vector_builder.h"

namespace osmia::engine {

std::shared_ptr<Vector> Vector::flat(Type type, size_t size) {
  Buffer values(size * type.width());
  return flat(std::move(type), size, std::move(values));
}

std::shared_ptr<Vector> Vector::flat(Type type, size_t size, Buffer values, Buffer nulls,
                                     std::vector<VectorPtr> children) {
  auto vector = std::make_shared<Vector>(std::move(type), Encoding::Flat, size);
  vector->values_ = std::move(values);
  vector->nulls_ = std::move(nulls);
  vector->children_ = std::move(children);
  return vector;
}

VectorPtr Vector::constant(const VectorPtr& value, size_t size) {
  auto vector = std::make_shared<Vector>(value->type(), Encoding::Constant, size);
  vector->base_ = value->isConstant() ? value->base() : flatten(slice(value, 0, 1));
  return vector;
}

VectorPtr Vector::dictionary(const VectorPtr& source, Buffer indices, size_t size) {
  if (!source->isFlat()) return take(source, Rows(indices.data<uint32_t>(), size));
  auto vector = std::make_shared<Vector>(source->type(), Encoding::Dictionary, size);
  vector->base_ = source;
  vector->values_ = std::move(indices);
  return vector;
}

VectorPtr Vector::allNull(const Type& type, size_t size) {
  VectorBuilder builder(type, 1);
  builder.appendNull();
  return constant(builder.finish(), size);
}

uint8_t* Vector::mutableNulls() {
  if (!nulls_) nulls_ = Buffer::zeroed(size_);
  return nulls_.data<uint8_t>();
}

size_t Vector::estimatedBytes() const {
  constexpr size_t kSampleRows = 32;
  size_t bytes = size_ * (type_.width() + (mayHaveNulls() ? 1 : 0));
  if (size_ == 0 || type_.isFixedWidth()) return bytes;

  size_t bytesPerChildRow = 0;
  for (const VectorPtr& child : children())
    bytesPerChildRow += child->estimatedBytes() / std::max<size_t>(child->size(), 1);
  if (type_.physical() == PhysicalType::Struct) return bytes + size_ * bytesPerChildRow;

  const size_t step = (size_ + kSampleRows - 1) / kSampleRows;
  for (size_t row = 0; row < size_; row += step) {
    if (type_.physical() == PhysicalType::List) {
      bytes += step * at<ListEntry>(row).length * bytesPerChildRow;
    } else if (!at<StringRef>(row).isInline()) {
      bytes += step * at<StringRef>(row).size();
    }
  }
  return bytes;
}

size_t Batch::estimatedBytes() const {
  size_t bytes = 0;
  for (const VectorPtr& column : columns) bytes += column->estimatedBytes();
  return bytes;
}

}  // namespace osmia::engine
