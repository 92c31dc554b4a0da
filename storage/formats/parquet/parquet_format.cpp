#include "storage/formats/parquet/parquet_format.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/types/coercion.h"
#include "storage/formats/parquet/column_plan.h"
#include "storage/formats/parquet/parquet_file.h"
#include "storage/formats/parquet/parquet_scan.h"
#include "storage/formats/parquet/parquet_writer.h"

namespace osmia::engine::parquet {
namespace {

struct CodecChoice {
  std::string_view name;
  PageCodec codec;
  std::string_view ending;
};

constexpr CodecChoice kCodecs[] = {
    {"snappy", PageCodec::Snappy, ".snappy.parquet"}, {"zstd", PageCodec::Zstd, ".zstd.parquet"},
    {"gzip", PageCodec::Gzip, ".gz.parquet"},         {"lz4", PageCodec::Lz4, ".lz4raw.parquet"},
    {"lz4_raw", PageCodec::Lz4, ".lz4raw.parquet"},   {"none", PageCodec::None, ".parquet"},
    {"uncompressed", PageCodec::None, ".parquet"},
};

std::string optionOf(const FormatSpec& spec, const std::string& key, const std::string& fallback) {
  const auto found = spec.options.find(key);
  return found == spec.options.end() ? fallback : toLowerAscii(found->second);
}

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
  explicit ParquetFormat(const FormatSpec& spec)
      : compression_(optionOf(spec, "compression", optionOf(spec, "parquet.compression", "snappy"))),
        mergesSchemas_(optionOf(spec, "mergeschema", "false") == "true") {}

  Schema inferSchema(const std::vector<FileInfo>& files, const StatementContext& context) const override {
    std::optional<Schema> schema;
    for (const FileInfo& info : files) {
      if (info.size == 0) continue;
      context.checkCancelled();
      const auto file = ParquetFile::open(context.files(), info);
      namingFile(info.path, [&] {
        const Type row = file->schema.root.type();
        schema ? mergeFields(*schema, row.fields()) : void(schema = row.fields());
      });
      if (!mergesSchemas_) break;
    }
    if (!schema) throw SqlError("there is no Parquet file to take the columns from").withHint("Declare the columns.");
    return *schema;
  }

  std::optional<FileEstimate> estimate(const FileInfo& info, const Schema& schema,
                                       const StatementContext& context) const override {
    try {
      const auto file = ParquetFile::open(context.files(), info);
      FileEstimate result;
      for (const RowGroup& group : file->metadata.rowGroups) result.rows += static_cast<double>(group.rowCount);
      for (const ColumnPlan& plan : planColumns(file->schema, schema, context.timeZone()))
        result.columns.push_back(estimateColumn(file->metadata, plan));
      return result;
    } catch (const SqlError&) {
      return std::nullopt;  // The scan reports it, if the query reads what is at fault.
    }
  }

  std::unique_ptr<MorselSource> read(std::vector<FileInfo> files, const Schema& schema, const ScanRequest& request,
                                     const StatementContext& context) const override {
    return scanFiles(std::move(files), schema, request, context);
  }

  std::unique_ptr<RowWriter> write(File& file, const Schema& schema, const StatementContext&) const override {
    return makeWriter(file, schema, codecChoice().codec);
  }

  bool matchesColumnsByName() const override { return true; }

  std::string extension() const override { return std::string(codecChoice().ending); }

 private:
  /// Checked only for a write, as a file that is read names its own codec.
  const CodecChoice& codecChoice() const {
    const auto* choice = std::ranges::find(kCodecs, compression_, &CodecChoice::name);
    if (choice != std::end(kCodecs)) return *choice;
    throw SqlError("Parquet cannot be written with the compression `{}`", compression_)
        .withHint("Use snappy, zstd, gzip, lz4 or none.");
  }

  std::string compression_;
  bool mergesSchemas_;
};

}  // namespace
}  // namespace osmia::engine::parquet

namespace osmia::engine {

std::unique_ptr<FileFormat> makeParquetFormat(const FormatSpec& spec, const StatementContext& /*context*/) {
  return std::make_unique<parquet::ParquetFormat>(spec);
}

}  // namespace osmia::engine
