#include "storage/formats/parquet/parquet_format.h"

#include <algorithm>
#include <numeric>

#include "core/types/coercion.h"
#include "storage/formats/parquet/column_plan.h"
#include "storage/formats/parquet/parquet_file.h"
#include "storage/formats/parquet/parquet_scan.h"
#include "storage/formats/parquet/parquet_writer.h"

namespace osmia::engine::parquet {
namespace {

std::optional<Type> mergeTypes(const Type& left, const Type& right);

/// Adds the fields that `merged` lacks, and widens those that it has.
void mergeFields(Schema& merged, const Schema& more) {
  for (const Field& field : more) {
    const std::optional<size_t> position = findField(merged, field.name);
    if (!position) {
      merged.push_back(field);
      continue;
    }
    Type& known = merged[*position].type;
    const std::optional<Type> both = mergeTypes(known, field.type);
    if (!both) {
      throw SqlError("`{}` is {} in it, but {} in the files before", field.name, field.type.toString(),
                     known.toString());
    }
    known = *both;
  }
}

std::optional<Type> mergeTypes(const Type& left, const Type& right) {
  if (!left.isNested() || left.kind() != right.kind()) return commonType(left, right, false);
  if (left.is(TypeKind::Struct)) {
    Schema fields = left.fields();
    mergeFields(fields, right.fields());
    return Type::structOf(std::move(fields));
  }
  std::vector<Type> children;
  for (size_t i = 0; i < left.fields().size(); ++i) {
    const std::optional<Type> child = mergeTypes(left.child(i), right.child(i));
    if (!child) return std::nullopt;
    children.push_back(*child);
  }
  return left.withChildren(children);
}

ColumnEstimate estimateColumn(const FileMetadata& metadata, const ColumnPlan& plan) {
  if (!plan.type.isHeldAsInteger()) return {};
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  for (const RowGroup& group : metadata.rowGroups) {
    const ColumnBounds bounds = boundsOf(metadata, group, plan);
    if (!bounds.mayHaveValues) continue;
    if (!bounds.least || !bounds.greatest) return {};
    least = std::min(least, bounds.least->asInt64());
    greatest = std::max(greatest, bounds.greatest->asInt64());
  }
  if (least > greatest) return {};
  return {.distinct = static_cast<double>(greatest) - static_cast<double>(least) + 1,
          .bounds = {Value::integer(least, plan.type), Value::integer(greatest, plan.type)}};
}

class ParquetFormat final : public FileFormat {
 public:
  ParquetFormat(const FormatSpec& spec, const StatementContext& context)
      : spec_(spec), readOptions_(spec, context), compression_(compressionNameOf(spec, context)) {}

  Schema inferSchema(const std::vector<FileInfo>& files, const StatementContext& context) const override {
    std::optional<Schema> schema;
    for (const FileInfo& info : files) {
      if (info.size == 0) continue;
      context.checkCancelled();
      const auto file = ParquetFile::open(context.files(), info, readOptions_);
      namingFile(info.path, [&] {
        const Type row = file->schema.root.type();
        if (schema) {
          mergeFields(*schema, row.fields());
        } else {
          schema = row.fields();
        }
      });
      if (!readOptions_.mergesSchemas) break;
    }
    if (!schema) throw SqlError("there is no Parquet file to take the columns from").withHint("Declare the columns.");
    return *schema;
  }

  std::optional<FileEstimate> estimate(const FileInfo& info, const Schema& schema,
                                       const StatementContext& context) const override {
    try {
      const auto file = ParquetFile::open(context.files(), info, readOptions_);
      FileEstimate result;
      for (const RowGroup& group : file->metadata.rowGroups) result.rows += static_cast<double>(group.rowCount);
      std::vector<size_t> positions(schema.size());
      std::iota(positions.begin(), positions.end(), 0);
      for (const ColumnPlan& plan : planColumns(*file, schema, positions))
        result.columns.push_back(estimateColumn(file->metadata, plan));
      return result;
    } catch (const SqlError&) {
      return std::nullopt;  // The scan reports it, if the query reads what is at fault.
    }
  }

  std::unique_ptr<MorselSource> read(std::vector<FileInfo> files, const Schema& schema, const ScanRequest& request,
                                     const StatementContext& context) const override {
    return scanFiles(std::move(files), schema, request, readOptions_, context);
  }

  std::unique_ptr<RowWriter> write(File& file, const Schema& schema, const StatementContext& context) const override {
    return makeWriter(file, schema, WriteOptions(spec_, context));
  }

  bool hasOwnTypes() const override { return true; }
  bool matchesColumnsByName() const override { return !readOptions_.matchesByPosition; }

  std::string extension() const override { return std::string(compressionNamed(compression_).fileEnding); }

 private:
  FormatSpec spec_;
  ReadOptions readOptions_;
  std::string compression_;
};

}  // namespace
}  // namespace osmia::engine::parquet

namespace osmia::engine {

std::unique_ptr<FileFormat> makeParquetFormat(const FormatSpec& spec, const StatementContext& context) {
  return std::make_unique<parquet::ParquetFormat>(spec, context);
}

}  // namespace osmia::engine
