#include "storage/formats/json_format.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/json/json_inference.h"
#include "core/json/json_reader.h"
#include "core/json/json_text.h"
#include "core/json/json_writer.h"
#include "storage/formats/json_records.h"
#include "storage/formats/json_serde.h"
#include "storage/formats/text/format_options.h"
#include "storage/formats/text/line_writer.h"

namespace osmia::engine {
namespace {

/// What the morsels of one scan share.
struct JsonScan {
  JsonScan(Schema columns, const JsonOptions& options, bool isMultiLine, std::shared_ptr<const TextFiles> text)
      : rowType(Type::structOf(std::move(columns))),
        options(options),
        isMultiLine(isMultiLine),
        problems(std::move(text), options.mode == JsonMode::FailFast) {}

  Type rowType;
  JsonOptions options;
  bool isMultiLine;
  ProblemLog problems;
};

class JsonMorsel final : public Morsel {
 public:
  JsonMorsel(TextChunk chunk, JsonScan& scan)
      : chunk_(std::move(chunk)),
        scan_(scan),
        records_(chunk_, scan.options, scan.isMultiLine, scan.problems),
        reader_(scan.rowType, scan.options) {}

  size_t nextBatch() override {
    VectorBuilder rows(scan_.rowType);
    while (rows.size() < kBatchSize) {
      const std::optional<JsonRecords::Record> record = records_.next();
      if (!record) break;
      if (reader_.append(record->object, record->source, rows)) continue;
      if (record->object != nullptr) noteMisfits(*record->object);
      if (dropsBadRows()) rows.truncate(rows.size() - 1);
    }
    rows_ = rows.finish();
    return rows_->size();
  }

  VectorPtr column(size_t index) override { return rows_->child(index); }

 private:
  bool dropsBadRows() const { return scan_.options.mode == JsonMode::DropMalformed; }

  /// Notes the first value that did not fit in each column.
  void noteMisfits(const JsonNode& object) {
    std::string scratch;
    for (const JsonNode& key : object.keys()) {
      const auto misfit = std::ranges::find_if(reader_.misfits(), [&](const auto& each) { return each.value > &key; });
      if (misfit == reader_.misfits().end() || misfit->value >= key.value().next()) continue;
      const std::string_view column = jsonStringValue(key, scratch);
      scan_.problems.noteCells(column, chunk_, misfit->value->begin, 1, [&] {
        return Problem{fmt::format("{} in column `{}` is not a valid {}", excerptOf(misfit->value->source()), column,
                                   misfit->type->toString()),
                       dropsBadRows() ? "the row is dropped" : "it is read as NULL", hintFor(*misfit)};
      });
    }
  }

  std::string hintFor(const JsonReader::Misfit& misfit) const {
    if (!misfit.value->is(JsonKind::String) || scan_.options.followsHive) return "";
    if (misfit.type->is(TypeKind::Date)) return "Give the pattern of its dates with the option `dateFormat`.";
    if (misfit.type->is(TypeKind::Timestamp)) return "Give the pattern of its times with the option `timestampFormat`.";
    return misfit.type->isNumeric() ? "For numbers in quotes, declare the column as STRING and cast it." : "";
  }

  TextChunk chunk_;
  JsonScan& scan_;
  JsonRecords records_;
  JsonReader reader_;
  VectorPtr rows_;
};

void refuseNamesThatDifferInCase(const Schema& columns, std::string_view source) {
  std::map<std::string, std::string_view> spellings;
  for (const Field& column : columns) {
    const auto [earlier, isNew] = spellings.emplace(toLowerAscii(column.name), column.name);
    if (isNew) continue;
    throw SqlError("the keys `{}` and `{}` in {} differ only in letter case, so they cannot both be columns",
                   earlier->second, column.name, source)
        .withHint(
            "To read them as one, declare the columns with ROW FORMAT SERDE "
            "'org.apache.hive.hcatalog.data.JsonSerDe'.");
  }
}

class JsonFormat final : public FileFormat {
 public:
  JsonFormat(const FormatSpec& spec, bool isSerDe, const StatementContext& context)
      : options_(readJsonOptions(spec.options, context)),
        isSerDe_(isSerDe),
        isDirectoryOutput_(spec.isDirectoryOutput) {
    const FormatOptions options(spec);
    lines_ = isSerDe ? options.serDeLines() : options.sourceLines();
    codecName_ = options.codecName(context);
    isMultiLine_ = options.flag("multiLine", false);
    lines_.keepsFilesWhole = isMultiLine_;
    if (isMultiLine_) lines_.lineEndOption = {};
    options_.keepsSourceText = !isMultiLine_;
    options_.isLossless = true;
    if (isSerDe) applySerDeProperties(options_, spec);
  }

  Schema inferSchema(const std::vector<FileInfo>& files, const StatementContext& context) const override {
    const auto text = std::make_shared<TextFiles>(files, lines_, context, TextFiles::Purpose::Inference);
    ProblemLog problems(text, options_.mode == JsonMode::FailFast);
    std::mutex mutex;  // Guards `inferred`.
    InferredJsonType inferred;
    std::atomic<bool> hasBadRecords = false;
    text->forEachChunk([&](const TextChunk& chunk) {
      InferredJsonType ofChunk;
      JsonRecords records(chunk, options_, isMultiLine_, problems);
      while (const std::optional<JsonRecords::Record> record = records.next()) {
        if (record->object != nullptr) ofChunk.add(*record->object, options_);
        if (record->object == nullptr) hasBadRecords = true;
      }
      const std::lock_guard lock(mutex);
      inferred.merge(ofChunk);
    });

    const std::string source = files.size() == 1 ? fmt::format("`{}`", files[0].path) : "the table's files";
    Schema columns = inferred.rootResult(options_).fields();
    if (columns.empty()) {
      throw SqlError(ErrorClass::UnableToInferSchema, "there is no JSON object in {} to take the columns from", source)
          .withHint(hasBadRecords && !isMultiLine_ ? kMultiLineHint : "Declare the columns.");
    }
    refuseNamesThatDifferInCase(columns, source);
    if (hasBadRecords && options_.mode == JsonMode::Permissive && !findField(columns, options_.corruptRecordField)) {
      const auto place = std::ranges::lower_bound(columns, options_.corruptRecordField, {}, &Field::name);
      columns.insert(place, {options_.corruptRecordField, TypeKind::String});
    }
    return columns;
  }

  std::unique_ptr<MorselSource> read(std::vector<FileInfo> files, const Schema& schema, const ScanRequest& request,
                                     const StatementContext& context) const override {
    Schema wanted;
    for (const size_t column : request.columns) wanted.push_back(schema[column]);
    const auto text = std::make_shared<TextFiles>(std::move(files), lines_, context, TextFiles::Purpose::Scan);
    const auto scan = std::make_shared<JsonScan>(std::move(wanted), options_, isMultiLine_, text);
    return makeTextSource(text,
                          [scan](TextChunk chunk) { return std::make_unique<JsonMorsel>(std::move(chunk), *scan); });
  }

  std::unique_ptr<RowWriter> write(File& file, const Schema& schema, const StatementContext&) const override {
    if (options_.isPretty && !isMultiLine_ && !isDirectoryOutput_) {
      throw SqlError("the option `pretty` spreads a row over several lines, so the table would not read back")
          .withHint("Add the option multiLine 'true'.");
    }
    const auto format = [schema, options = options_, lineEnd = lines_.lineEnd](const Batch& rows, std::string& out) {
      JsonWriter writer(options);
      for (size_t row = 0; row < rows.rowCount; ++row) {
        writer.writeObject(out, schema, rows.columns, row);
        out += lineEnd;
      }
    };
    return makeLineWriter(
        file, outputFor(lines_, codecNamed(codecName_), schema, ",", writesVerbatim(isDirectoryOutput_, schema)),
        format);
  }

  bool matchesColumnsByName() const override { return true; }

  std::string extension() const override {
    return fmt::format("{}{}", isSerDe_ ? "" : ".json", codecNamed(codecName_).fileEnding);
  }

 private:
  JsonOptions options_;
  bool isSerDe_;
  bool isDirectoryOutput_;
  LineOptions lines_;
  std::string codecName_;
  bool isMultiLine_;
};

}  // namespace

std::unique_ptr<FileFormat> makeJsonFormat(const FormatSpec& spec, const StatementContext& context) {
  return std::make_unique<JsonFormat>(spec, false, context);
}

std::unique_ptr<FileFormat> makeJsonSerDeFormat(const FormatSpec& spec, const StatementContext& context) {
  return std::make_unique<JsonFormat>(spec, true, context);
}

}  // namespace osmia::engine
