#include "storage/table/partitions.h"
#include "storage/table/staged_folder.h"
#include "storage/table/table_writer.h"

namespace osmia::engine {
namespace {

/// Writes one file for each partition into staged folders.
class FileTableWriter final : public TableWriter {
 public:
  FileTableWriter(Table& table, const WriteOptions& options, const StatementContext& context)
      : table_(table),
        overwrite_(options.overwrite),
        context_(context),
        format_(makeFileFormat(table.format, context)),
        partitionColumns_(table.partitionSchema()) {
    if (!options.onlyPartition) return;
    isOneFile_ = true;
    startFile(partitionName(partitionColumns_, *options.onlyPartition), *options.onlyPartition);
  }

  /// Which file a chunk belongs to is known in advance only if there is just one; otherwise encoding waits its turn.
  Append encode(const Batch& rows) override {
    std::vector<PartitionRun> runs = splitByPartition(rows, partitionColumns_);
    if (isOneFile_) return writer_->encode(runs.front().rows);
    return [this, runs = std::move(runs)] {
      for (const PartitionRun& run : runs) {
        if (!writer_ || run.name != currentPartition_) startFile(run.name, run.values);
        writer_->encode(run.rows)();
      }
    };
  }

  void finish() override { finishFile(); }

  void publish() override {
    for (auto& entry : folders_) entry.second->publish();
  }

 private:
  void startFile(const std::string& name, const std::vector<Value>& values) {
    finishFile();
    currentPartition_ = name;
    std::string root = table_.location;
    std::string subfolder = name;
    if (!name.empty()) {
      const Partition& partition = table_.partitions.try_emplace(name, Partition{.values = values}).first->second;
      if (isOneFile_ || !partition.location.empty()) {
        root = partitionFolder(table_, name, partition);
        subfolder = "";
      }
    }
    std::unique_ptr<StagedFolder>& folder = folders_[root];
    if (!folder) folder = std::make_unique<StagedFolder>(context_.files(), root);
    if (overwrite_) folder->replace(subfolder);
    // The time keeps the files, and so the rows, in the order that they were written.
    const std::string fileName =
        fmt::format("part-00000-{}-{}{}", context_.startTime(), randomFileName().substr(0, 8), format_->extension());
    file_ = folder->create(subfolder, fileName);
    writer_ = format_->write(*file_, table_.dataSchema(), context_);
  }

  void finishFile() {
    if (!writer_) return;
    writer_->finish();
    file_->sync();
    writer_ = nullptr;
    file_ = nullptr;
  }

  Table& table_;
  bool overwrite_;
  const StatementContext& context_;
  std::unique_ptr<FileFormat> format_;
  Schema partitionColumns_;
  bool isOneFile_ = false;
  std::map<std::string, std::unique_ptr<StagedFolder>> folders_;
  std::string currentPartition_;
  std::unique_ptr<File> file_;
  std::unique_ptr<RowWriter> writer_;
};

}  // namespace

std::unique_ptr<TableWriter> writeFileTable(Table& table, const WriteOptions& options,
                                            const StatementContext& context) {
  return std::make_unique<FileTableWriter>(table, options, context);
}

}  // namespace osmia::engine
