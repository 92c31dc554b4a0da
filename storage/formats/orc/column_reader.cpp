#include "storage/formats/orc/column_reader.h"

#include <numeric>

#include "core/vector/reshape.h"

namespace osmia::engine::orc {
namespace {

class StructReader final : public ValueReader {
 public:
  StructReader(const StripeInput& input, const ColumnPlan& plan) : type_(plan.type) {
    for (const ColumnPlan& field : plan.children) fields_.emplace_back(input, field);
  }

  VectorPtr read(size_t count) override {
    std::vector<VectorPtr> fields;
    for (ColumnReader& field : fields_) fields.push_back(field.read(count));
    return Vector::flat(type_, count, {}, {}, std::move(fields));
  }

  void skip(size_t count) override {
    for (ColumnReader& field : fields_) field.skip(count);
  }

  void seek(size_t group, Positions&) override {
    for (ColumnReader& field : fields_) field.seek(group);
  }

 private:
  const Type& type_;
  std::vector<ColumnReader> fields_;
};

/// Stands for a struct with the one field that is wanted of it.
class FieldReader final : public ValueReader {
 public:
  explicit FieldReader(ColumnReader field) : field_(std::move(field)) {}

  VectorPtr read(size_t count) override { return field_.read(count); }
  void skip(size_t count) override { field_.skip(count); }
  void seek(size_t group, Positions&) override { field_.seek(group); }

 private:
  ColumnReader field_;
};

/// For an ARRAY or a MAP.
class ListReader final : public ValueReader {
 public:
  ListReader(const StripeInput& input, const ColumnPlan& plan)
      : type_(plan.type), lengths_(input.openIntegers<uint32_t>(plan.source->id, StreamKind::Length, false)) {
    for (const ColumnPlan& child : plan.children) children_.emplace_back(input, child);
  }

  VectorPtr read(size_t count) override {
    PodArray<ListEntry> lists(count);
    const size_t elementCount = readLists(lists);
    std::vector<VectorPtr> children;
    for (ColumnReader& child : children_) children.push_back(child.read(elementCount));
    for (size_t key = 0; type_.is(TypeKind::Map) && children[0]->mayHaveNulls() && key < elementCount; ++key) {
      if (children[0]->isNull(key)) throw SqlError("a map has a NULL key");
    }
    return Vector::flat(type_, count, lists.release(), {}, std::move(children));
  }

  void skip(size_t count) override {
    PodArray<ListEntry> lists(count);
    const size_t elementCount = readLists(lists);
    for (ColumnReader& child : children_) child.skip(elementCount);
  }

  void seek(size_t group, Positions& positions) override {
    lengths_.seek(positions);
    for (ColumnReader& child : children_) child.seek(group);
  }

 private:
  /// Returns how many elements they have.
  size_t readLists(PodArray<ListEntry>& lists) {
    const PodArray<uint32_t> lengths = lengths_.read(lists.size());
    uint64_t elementCount = 0;
    for (size_t row = 0; row < lists.size(); ++row) {
      lists[row] = {static_cast<uint32_t>(elementCount), lengths[row]};
      elementCount += lengths[row];
    }
    if (elementCount > kMostValuesAtOnce)
      throw SqlError("{} rows have more than {} elements together", kBatchSize, kMostValuesAtOnce);
    return elementCount;
  }

  const Type& type_;
  RunDecoder<uint32_t> lengths_;
  std::vector<ColumnReader> children_;
};

size_t countPresent(const PodArray<uint8_t>& isPresent) {
  return std::accumulate(isPresent.begin(), isPresent.end(), uint32_t{0});
}

/// Gives the next of `values` to each row that is present, and `filler` to the others.
template <typename T>
Buffer spreadValues(const T* __restrict values, const PodArray<uint8_t>& isPresent, const T& filler) {
  Buffer spread = Buffer::of<T>(isPresent.size());
  T* __restrict out = spread.data<T>();
  for (const uint8_t present : isPresent) {
    // Choosing between addresses takes no branch.
    const std::array<const T*, 2> choices = {&filler, values};
    *out++ = *choices[present];
    values += present;
  }
  return spread;
}

VectorPtr spreadBetweenNulls(const VectorPtr& values, PodArray<uint8_t> isPresent) {
  const size_t count = isPresent.size();
  const Type& type = values->type();
  if (values->isDictionary()) {
    const auto lastEntry = static_cast<uint32_t>(values->base()->size() - 1);
    if (values->base()->isNull(lastEntry))
      return Vector::dictionary(values->base(), spreadValues(values->indices(), isPresent, lastEntry), count);
  }
  const bool isPlain = values->isFlat() && !values->mayHaveNulls() && !type.is(TypeKind::Struct);
  Buffer spread;
  if (isPlain)
    spread = dispatchWidth(type, [&]<typename T>() { return spreadValues(values->values<T>(), isPresent, T()); });
  for (uint8_t& present : isPresent) present ^= 1;
  Buffer nulls = isPresent.release();
  if (!isPlain) return scatter(values, rowsNotNull(nulls, count), count);
  const auto result = Vector::flat(type, count, std::move(spread), std::move(nulls), values->children());
  if (type.physical() == PhysicalType::String) result->keepAlive(values);
  return result;
}

}  // namespace

ColumnReader::ColumnReader(const StripeInput& input, const ColumnPlan& plan, std::span<const uint32_t> enclosingStructs)
    : stripe_(input.stripe), type_(plan.type) {
  if (plan.source == nullptr) return;
  const auto hasNulls = [&](uint32_t id) { return stripe_.findStream(id, StreamKind::Present).has_value(); };
  const auto nullableStruct = std::ranges::find_if(enclosingStructs, hasNulls);
  const bool isEnclosed = nullableStruct != enclosingStructs.end();
  id_ = isEnclosed ? *nullableStruct : plan.source->id;
  if (hasNulls(id_)) isPresent_.emplace(input.open(id_, StreamKind::Present));
  if (isEnclosed) {
    values_ = std::make_unique<FieldReader>(ColumnReader(input, plan, {nullableStruct + 1, enclosingStructs.end()}));
  } else if (plan.source->isLeaf()) {
    values_ = makeLeafReader(input, plan);
  } else if (type_.is(TypeKind::Struct)) {
    values_ = std::make_unique<StructReader>(input, plan);
  } else {
    values_ = std::make_unique<ListReader>(input, plan);
  }
}

VectorPtr ColumnReader::read(size_t count) {
  if (!values_) return Vector::allNull(type_, count);
  if (!isPresent_) return values_->read(count);
  PodArray<uint8_t> isPresent = isPresent_->read(count);
  const size_t valueCount = countPresent(isPresent);
  if (valueCount == count) return values_->read(count);
  if (valueCount == 0) return Vector::allNull(type_, count);
  return spreadBetweenNulls(values_->read(valueCount), std::move(isPresent));
}

void ColumnReader::skip(size_t count) {
  if (!values_) return;
  for (size_t done = 0; done < count; done += kBatchSize) {
    const size_t rows = std::min(kBatchSize, count - done);
    values_->skip(isPresent_ ? countPresent(isPresent_->read(rows)) : rows);
  }
}

void ColumnReader::seek(size_t group) {
  if (!values_) return;
  Positions positions = stripe_.positionsOf(id_, group);
  if (isPresent_) isPresent_->seek(positions);
  values_->seek(group, positions);
}

}  // namespace osmia::engine::orc
