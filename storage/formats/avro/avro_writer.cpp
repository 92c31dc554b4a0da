#include "storage/formats/avro/avro_writer.h"

#include "core/io/write_queue.h"
#include "storage/formats/avro/value_writers.h"

namespace osmia::engine::avro {
namespace {

class AvroWriter final : public RowWriter {
 public:
  AvroWriter(File& file, const Schema& columns, std::shared_ptr<const RowSchema> schema, const Options& options)
      : file_(file),
        rowType_(Type::structOf(columns)),
        schema_(std::move(schema)),
        writeRow_(makeRowWriter(columns, *schema_, options.matchesByPosition, options.timesInWrite)) {
    Metadata metadata{{kSchemaKey, schema_->json()}, {kCodecKey, std::string(blockCodecNamed(options.codecName).name)}};
    addCalendarKeys(metadata, options.timesInWrite);
    header_ = makeHeader(std::move(metadata));
    file_.append(encodeHeader(header_));
  }

  Append encode(const Batch& rows) override {
    // The size that Java's writer aims for.
    constexpr size_t kBlockSize = 64'000;
    const VectorPtr structs = Vector::flat(rowType_, rows.rowCount, {}, {}, rows.columns);
    std::string blocks;
    for (size_t row = 0; row < rows.rowCount;) {
      const size_t first = row;
      std::string values;
      for (; row < rows.rowCount && values.size() < kBlockSize; ++row) writeRow_(*structs, row, values);
      appendBlock(blocks, row - first, values, header_);
    }
    return [this, bytes = std::make_shared<const std::string>(std::move(blocks))] { file_.append(*bytes, bytes); };
  }

  void catchUp() override { file_.catchUp(); }
  void finish() override { file_.finish(); }

 private:
  WriteQueue file_;
  Type rowType_;
  std::shared_ptr<const RowSchema> schema_;
  WriteValue writeRow_;
  Header header_;
};

}  // namespace

std::unique_ptr<RowWriter> makeWriter(File& file, const Schema& columns, std::shared_ptr<const RowSchema> schema,
                                      const Options& options) {
  if (!schema) schema = std::make_shared<const RowSchema>(schemaJsonOf(columns, options.style));
  return std::make_unique<AvroWriter>(file, columns, std::move(schema), options);
}

}  // namespace osmia::engine::avro
