#include <algorithm>

#include "core/io/file_operations.h"
#include "core/io/path_text.h"
#include "core/text/parse_value.h"
#include "core/vector/reshape.h"
#include "storage/formats/text/format_options.h"
#include "storage/table/folder_table_change.h"
#include "storage/table/partitions.h"
#include "storage/table/table_writer.h"

namespace osmia::engine {
namespace {

constexpr uint64_t kAnyNumberOfRows = UINT64_MAX;

uint64_t mostRowsPerFile(const FormatSpec& format, const StatementContext& context) {
  const std::string text = FormatOptions(format)
                               .text("maxRecordsPerFile")
                               .value_or(std::string(context.settingOrDefault("spark.sql.files.maxRecordsPerFile")));
  const std::optional<int64_t> count = parseInteger(text);
  if (!count) throw SqlError("`maxRecordsPerFile` must be a whole number, not `{}`", text);
  return *count > 0 ? *count : kAnyNumberOfRows;
}

/// Writes a file for each run of rows of one partition.
class FileTableWriter final : public TableWriter {
 public:
  FileTableWriter(FolderTableChange& change, const WriteOptions& options, const StatementContext& context)
      : change_(change),
        overwrite_(options.overwrite),
        context_(context),
        format_(makeFileFormat(change.table().format, context)),
        partitionColumns_(change.table().partitionSchema()),
        mostRowsPerFile_(mostRowsPerFile(change.table().format, context)),
        // The time keeps the files, and so the rows, in the order that they were written.
        writeId_(fmt::format("{}-{}", context.startTime(), randomFileName().substr(0, 8))) {
    if (!options.onlyPartition) return;
    isOneFile_ = mostRowsPerFile_ == kAnyNumberOfRows;
    startPartition(partitionName(partitionColumns_, *options.onlyPartition), *options.onlyPartition);
  }

  /// Which file a chunk belongs to is known in advance only if there is just one; otherwise encoding waits its turn.
  Append encode(const Batch& rows) override {
    std::vector<PartitionRun> runs = splitByPartition(rows, partitionColumns_);
    if (isOneFile_) return writer_->encode(runs.front().rows);
    return [this, runs = std::move(runs)] {
      for (const PartitionRun& run : runs) {
        if (!writer_ || run.name != partition_) startPartition(run.name, run.values);
        append(run.rows);
      }
    };
  }

  void finish() override {
    finishFile();
    if (!context_.isOn("mapreduce.fileoutputcommitter.marksuccessfuljobs")) return;
    const std::string marker = pathUnder(change_.table().location, "_SUCCESS");
    if (const std::optional<FileInfo> old = context_.files().info(marker)) change_.write().remove(*old);
    change_.write().create(marker)->sync();
  }

 private:
  void startPartition(const std::string& name, const std::vector<Value>& values) {
    finishFile();
    partition_ = name;
    const bool isFirstRun = !fileCounts_.contains(name);
    if (overwrite_ && isFirstRun) change_.removeRows(values);
    folder_ = change_.openPartition(values);
    startFile();
  }

  /// Named as Spark names them, which also tells readers how quotes in CSV are escaped.
  void startFile() {
    finishFile();
    const std::string path = pathUnder(
        folder_, fmt::format("part-00000-{}-c{:03}{}", writeId_, fileCounts_[partition_]++, format_->extension()));
    change_.checkReadsFile(path);
    file_ = change_.write().create(path);
    writer_ = format_->write(*file_, change_.table().dataSchema(), context_);
    rowsInFile_ = 0;
  }

  void append(const Batch& rows) {
    for (size_t done = 0; done < rows.rowCount;) {
      if (rowsInFile_ == mostRowsPerFile_) startFile();
      const size_t count = std::min<uint64_t>(rows.rowCount - done, mostRowsPerFile_ - rowsInFile_);
      writer_->encode(count == rows.rowCount ? rows : slice(rows, done, count))();
      rowsInFile_ += count;
      done += count;
    }
  }

  void finishFile() {
    if (!writer_) return;
    writer_->finish();
    file_->sync();
    writer_ = nullptr;
    file_ = nullptr;
  }

  FolderTableChange& change_;
  bool overwrite_;
  const StatementContext& context_;
  std::unique_ptr<FileFormat> format_;
  Schema partitionColumns_;
  uint64_t mostRowsPerFile_;
  std::string writeId_;
  bool isOneFile_ = false;
  std::map<std::string, size_t> fileCounts_;

  // The file that is being written.
  std::string partition_;
  std::string folder_;
  std::unique_ptr<File> file_;
  std::unique_ptr<RowWriter> writer_;
  uint64_t rowsInFile_ = 0;
};

}  // namespace

std::unique_ptr<TableWriter> writeFileTable(FolderTableChange& change, const WriteOptions& options,
                                            const StatementContext& context) {
  return std::make_unique<FileTableWriter>(change, options, context);
}

}  // namespace osmia::engine
