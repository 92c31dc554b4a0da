#include "storage/formats/avro/avro_format.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "storage/formats/avro/avro_scan.h"
#include "storage/formats/avro/avro_writer.h"

namespace osmia::engine::avro {
namespace {

Schema columnsOfGiven(const GivenSchema& given, const TypeMapping& mapping) {
  try {
    return columnsOf(*given.schema, mapping);
  } catch (const SqlError& error) {
    throw SqlError("cannot use the Avro schema of `{}`: {}", given.property, error.what())
        .causedBy(error)
        .withHint(error.hint());
  }
}

class AvroFormat final : public FileFormat {
 public:
  AvroFormat(const FormatSpec& spec, const StatementContext& context)
      : options_(spec, context), given_(givenSchemaOf(spec, context)), isSparkSource_(spec.isSparkSource) {}

  Schema inferSchema(const std::vector<FileInfo>& files, const StatementContext& context) const override {
    const auto first = std::ranges::find_if(files, [](const FileInfo& file) { return file.size > 0; });
    if (given_) {
      if (first != files.end()) checkIsAvroFile(*first, context);
      return columnsOfGiven(*given_, options_.mapping);
    }
    if (first == files.end())
      throw SqlError(ErrorClass::UnableToInferSchema, "there is no Avro file to take the columns from")
          .withHint("Declare the columns.");
    return columnsOfFile(*first, options_.mapping, context);
  }

  std::unique_ptr<MorselSource> read(std::vector<FileInfo> files, const Schema& schema, const ScanRequest& request,
                                     const StatementContext& context) const override {
    return scanFiles(std::move(files), schema, request, schemaFor(schema), options_, context);
  }

  std::unique_ptr<RowWriter> write(File& file, const Schema& schema, const StatementContext&) const override {
    return makeWriter(file, schema, schemaFor(schema), options_);
  }

  bool hasOwnTypes() const override { return true; }
  bool matchesColumnsByName() const override { return !options_.matchesByPosition; }

  std::string extension() const override {
    const BlockCodec& codec = blockCodecNamed(options_.codecName);
    return isSparkSource_ && codec.codec != Codec::None ? fmt::format(".{}.avro", codec.name) : ".avro";
  }

 private:
  /// In Hive the columns follow a schema file whenever it changes. Here they were taken from it once.
  std::shared_ptr<const RowSchema> schemaFor(const Schema& columns) const {
    if (!given_) return nullptr;
    if (given_->property == "avro.schema.url" && !isSparkSource_ &&
        !std::ranges::equal(columnsOfGiven(*given_, options_.mapping), columns,
                            [](const Field& left, const Field& right) {
                              return equalsIgnoreCase(left.name, right.name) &&
                                     equalsIgnoreCase(left.type.toString(), right.type.toString());
                            })) {
      throw SqlError("the schema at `avro.schema.url` no longer has the table's columns")
          .withHint("Give the property again with ALTER TABLE ... SET TBLPROPERTIES, which takes the columns from it.");
    }
    return given_->schema;
  }

  Options options_;
  std::optional<GivenSchema> given_;
  bool isSparkSource_;
};

}  // namespace
}  // namespace osmia::engine::avro

namespace osmia::engine {

std::unique_ptr<FileFormat> makeAvroFormat(const FormatSpec& spec, const StatementContext& context) {
  return std::make_unique<avro::AvroFormat>(spec, context);
}

std::optional<AvroColumns> columnsOfAvroSchema(const FormatSpec& spec, const StatementContext& context) {
  if (!spec.name.substr(spec.name.rfind('.') + 1).starts_with("avro")) return std::nullopt;
  const std::optional<avro::GivenSchema> given = avro::givenSchemaOf(spec, context);
  if (!given) return std::nullopt;
  AvroColumns result{.columns = avro::columnsOfGiven(*given, avro::Options(spec, context).mapping)};
  for (const avro::RecordField& field : given->schema->root().valueBranches().front()->fields) {
    if (!field.aliases.empty() || field.defaultJson.value_or("null") != "null")
      result.filledInOldRows.push_back(field.name);
  }
  return result;
}

}  // namespace osmia::engine
