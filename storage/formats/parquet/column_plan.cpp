#include "storage/formats/parquet/column_plan.h"

#include <algorithm>

#include "core/base/error.h"
#include "storage/formats/parquet/page_values.h"

namespace osmia::engine::parquet {
namespace {

using Shape = FileColumn::Shape;
using Kind = Annotation::Kind;

Shape shapeOf(const Type& type) {
  if (!type.isNested()) return Shape::Leaf;
  return type.is(TypeKind::Array) ? Shape::Array : type.is(TypeKind::Map) ? Shape::Map : Shape::Struct;
}

ColumnPlan planColumn(const FileColumn* found, const Type& type, const ReadOptions& options, const std::string& name) {
  ColumnPlan plan{type, found};
  if (found == nullptr) return plan;
  const FileColumn& source = *found;
  if (source.isVariant) {
    throw SqlError(ErrorClass::UnsupportedFeature, "`{}` is a VARIANT, which is not supported", name)
        .withHint("Leave the column out, or write it as text with to_json where it was made.");
  }
  if (source.shape == Shape::Leaf) plan.conversion = Conversion::find(source.element, type, options.times);
  if (source.shape == Shape::Leaf ? !plan.conversion : source.shape != shapeOf(type)) {
    failAsOtherType(name, source.type(), type);
  }
  if (source.shape != Shape::Struct) {
    for (size_t i = 0; i < source.children.size(); ++i) {
      plan.children.push_back(planColumn(&source.children[i], type.child(i), options, name));
    }
    return plan;
  }
  const FieldMatcher matcher(source.children, options.matchesByPosition);
  for (size_t i = 0; i < type.fields().size(); ++i) {
    const Field& field = type.fields()[i];
    plan.children.push_back(planColumn(matcher.find(field.name, i), field.type, options, name + "." + field.name));
  }
  if (std::ranges::none_of(plan.children, &ColumnPlan::source)) {
    const FileColumn& first = source.children.front();
    plan.children.push_back(planColumn(&first, first.type(), options, name));
  }
  return plan;
}

bool hasUsableOrder(const SchemaElement& leaf, const Statistics& statistics, bool hasKnownOrder) {
  if (leaf.type == StoredType::Int96) return false;
  if (!statistics.areSigned) return hasKnownOrder;
  return leaf.type != StoredType::ByteArray && leaf.type != StoredType::FixedByteArray && leaf.annotation.isSigned;
}

/// A bound is a PLAIN value, without the length that a string would have. One that makes no sense is no bound.
std::optional<Value> parseBound(const std::optional<std::string>& bytes, const ColumnPlan& plan) {
  if (!bytes) return std::nullopt;
  const SchemaElement& leaf = plan.source->element;
  std::string plain;
  if (leaf.type == StoredType::ByteArray) ByteWriter(plain).write(static_cast<uint32_t>(bytes->size()));
  plain += *bytes;
  try {
    PageValues values(leaf, PageEncoding::Plain, Buffer::copyOf(plain), 1);
    Value bound(*(*plan.conversion)(values.read(plan.conversion->storedType(), 1, {})), 0);
    if (bound.isNull() || (plan.type.isFloatingPoint() && std::isnan(bound.asDouble()))) return std::nullopt;
    return bound;
  } catch (const SqlError&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<ColumnPlan> planColumns(const ParquetFile& file, const Schema& table, std::span<const size_t> positions) {
  const FieldMatcher matcher(file.schema.root.children, file.options.matchesByPosition);
  std::vector<ColumnPlan> plans;
  for (const size_t position : positions) {
    const Field& column = table[position];
    plans.push_back(planColumn(matcher.find(column.name, position), column.type, file.options, column.name));
  }
  return plans;
}

void leaveOutUnusedFields(ColumnPlan& plan, const FieldUse& use) {
  for (size_t i = 0; plan.source != nullptr && i < use.fields.size(); ++i) {
    ColumnPlan& field = plan.children[i];
    leaveOutUnusedFields(field, use.fields[i]);
    // One field must be read for the struct's own NULLs.
    if (!use.fields[i].isRead && std::ranges::count_if(plan.children, &ColumnPlan::source) > 1)
      field = ColumnPlan{field.type};
  }
}

ColumnBounds boundsOf(const FileMetadata& metadata, const RowGroup& group, const ColumnPlan& plan) {
  if (plan.source == nullptr) return {.mayHaveValues = false};
  if (!plan.conversion) return {};
  const SchemaElement& leaf = plan.source->element;
  const Statistics& statistics = group.chunks[plan.source->leafIndex].statistics;
  ColumnBounds bounds{.mayHaveNulls = plan.source->valueLevel > 0 && statistics.nullCount != 0,
                      .mayHaveValues = statistics.nullCount != static_cast<int64_t>(group.rowCount)};
  if (leaf.annotation.kind == Kind::Null) return {.mayHaveValues = false};
  if (!hasUsableOrder(leaf, statistics, metadata.hasKnownOrder[plan.source->leafIndex])) return bounds;
  bounds.least = parseBound(statistics.least, plan);
  // Parquet's bounds leave NaN out, but in SQL it is greater than every number.
  const bool mayHaveNan = naturalTypeOf(leaf).isFloatingPoint() && statistics.nanCount != 0;
  if (!mayHaveNan) bounds.greatest = parseBound(statistics.greatest, plan);
  if (const int64_t margin = plan.conversion->reordering(); margin > 0) {
    if (bounds.least) bounds.least = Value::integer(bounds.least->asInt64() - margin, plan.type);
    if (bounds.greatest) bounds.greatest = Value::integer(bounds.greatest->asInt64() + margin, plan.type);
  }
  // Writers store an infinite date or timestamp as an extreme number, which wraps when it is converted.
  if (bounds.least && bounds.greatest && bounds.least->compare(*bounds.greatest) > 0)
    bounds.least = bounds.greatest = std::nullopt;
  return bounds;
}

}  // namespace osmia::engine::parquet
