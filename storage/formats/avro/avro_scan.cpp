#include "storage/formats/avro/avro_scan.h"

#include "storage/formats/avro/resolution.h"
#include "storage/formats/columnar_files.h"
#include "storage/formats/split_scan.h"

namespace osmia::engine::avro {
namespace {

constexpr uint64_t kPartSize = uint64_t{4} << 20;
/// How far the last block of a part usually reaches into the next.
constexpr uint64_t kUsualOverhang = uint64_t{128} << 10;
/// A batch takes no further block once it has had this many bytes.
constexpr size_t kBatchBytes = size_t{16} << 20;
/// Rows that take no bytes cost a file nothing, so only this bounds them.
constexpr uint64_t kMostRowsInBlock = INT32_MAX;

std::unique_ptr<const RowSchema> writerSchemaOf(const Header& header) {
  try {
    return std::make_unique<const RowSchema>(header.metadata.at(kSchemaKey));
  } catch (const SqlError& error) {
    throw SqlError("its schema is not valid: {}", error.what()).causedBy(error);
  }
}

/// What all files of a scan share.
struct Scan {
  Schema table;
  std::vector<size_t> columns;
  /// A struct of those columns.
  Type rowType;
  std::shared_ptr<const RowSchema> readerSchema;
  Options options;
  const StatementContext& context;
};

/// The blocks that follow the sync markers that start in a range.
class BlockMorsel final : public Morsel {
 public:
  BlockMorsel(const File& file, ByteRange range, const Header& header, const ReadValue& readRow, const Scan& scan)
      : path_(file.path()),
        input_(file, range.offset, range.end() + kUsualOverhang),
        end_(range.end()),
        header_(header),
        readRow_(readRow),
        scan_(scan) {}

  size_t nextBatch() override {
    VectorBuilder rows(scan_.rowType, kBatchSize);
    try {
      fill(rows);
    } catch (const SqlError& error) {
      throw SqlError("cannot read the block at byte {} of the Avro file `{}`: {}", blockOffset_, path_, error.what())
          .causedBy(error)
          .withHint(error.hint());
    }
    rows_ = rows.finish();
    return rows_->size();
  }

  VectorPtr column(size_t index) override { return rows_->child(index); }

 private:
  void fill(VectorBuilder& rows) {
    size_t bytes = 0;
    while (rows.size() < kBatchSize) {
      if (block_.rowCount > 0) {
        readRow_(values_, rows);
        --block_.rowCount;
        continue;
      }
      if (values_.left() > 0) throw SqlError("it is damaged: it holds more than its rows");
      if ((bytes > kBatchBytes && rows.size() > 0) || !nextBlock()) return;
      bytes += block_.rows.size();
    }
  }

  bool nextBlock() {
    scan_.context.checkCancelled();
    // After a block, the input is at its marker already.
    if (blockOffset_ == 0 && !input_.seekTo(header_.syncMarker, end_)) return false;
    if (input_.position() >= end_ || input_.atEnd()) return false;
    input_.take(kSyncMarkerSize);
    blockOffset_ = input_.position();
    if (input_.atEnd()) return false;
    block_ = readBlock(input_, header_);
    if (block_.rowCount > kMostRowsInBlock) throw SqlError("it is damaged, or has more than {} rows", kMostRowsInBlock);
    values_ = BinaryInput(block_.rows.view());
    return true;
  }

  std::string path_;
  SyncedInput input_;
  uint64_t end_;
  const Header& header_;
  const ReadValue& readRow_;
  const Scan& scan_;
  /// 0 before the first block.
  uint64_t blockOffset_ = 0;
  /// Its count is that of the rows that are left in values_.
  Block block_;
  BinaryInput values_;
  VectorPtr rows_;
};

class AvroFile final : public SplittableFile {
 public:
  AvroFile(std::unique_ptr<File> file, std::shared_ptr<const Scan> scan)
      : file_(std::move(file)), scan_(std::move(scan)), header_(readHeader(*file_)), schema_(writerSchemaOf(header_)) {
    readRow_ = makeRowReader(*schema_, {.readerSchema = scan_->readerSchema.get(),
                                        .table = scan_->table,
                                        .columns = scan_->columns,
                                        .matchesByPosition = scan_->options.matchesByPosition,
                                        .times = timeRulesOfFile(header_.metadata, scan_->options.timesInRead)});
    for (uint64_t offset = header_.size - kSyncMarkerSize; offset < file_->size(); offset += kPartSize) {
      offsets_.push_back(offset);
    }
  }

  const File& file() const override { return *file_; }
  std::span<const uint64_t> partOffsets() const override { return offsets_; }

  std::vector<ByteRange> rangesOf(size_t part) const override {
    return {{offsets_[part], std::min(kPartSize + kUsualOverhang, file_->size() - offsets_[part])}};
  }

  std::unique_ptr<Morsel> read(size_t part, const File& bytes) const override {
    return std::make_unique<BlockMorsel>(bytes, ByteRange{offsets_[part], kPartSize}, header_, readRow_, *scan_);
  }

 private:
  std::unique_ptr<File> file_;
  std::shared_ptr<const Scan> scan_;
  Header header_;
  std::unique_ptr<const RowSchema> schema_;
  ReadValue readRow_;
  std::vector<uint64_t> offsets_;
};

}  // namespace

void checkIsAvroFile(const FileInfo& file, const StatementContext& context) {
  const std::unique_ptr<File> opened = context.files().openListed(file);
  namingFile("Avro", file.path, [&] { return readHeader(*opened); });
}

Schema columnsOfFile(const FileInfo& file, const TypeMapping& mapping, const StatementContext& context) {
  const std::unique_ptr<File> opened = context.files().openListed(file);
  return namingFile("Avro", file.path, [&] { return columnsOf(*writerSchemaOf(readHeader(*opened)), mapping); });
}

std::unique_ptr<MorselSource> scanFiles(std::vector<FileInfo> files, const Schema& table, const ScanRequest& request,
                                        std::shared_ptr<const RowSchema> readerSchema, const Options& options,
                                        const StatementContext& context) {
  Schema wanted;
  for (const size_t column : request.columns) wanted.push_back(table[column]);
  const auto scan = std::make_shared<const Scan>(
      Scan{table, request.columns, Type::structOf(std::move(wanted)), std::move(readerSchema), options, context});
  const auto open = [scan](const FileInfo& info) -> std::unique_ptr<SplittableFile> {
    std::unique_ptr<File> file = scan->context.files().openListed(info);
    return namingFile("Avro", info.path, [&] { return std::make_unique<AvroFile>(std::move(file), scan); });
  };
  return scanSplits(std::move(files), open, context);
}

}  // namespace osmia::engine::avro
