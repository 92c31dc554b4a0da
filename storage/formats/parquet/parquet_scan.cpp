#include "storage/formats/parquet/parquet_scan.h"

#include <algorithm>
#include <utility>

#include "storage/formats/parquet/column_reader.h"

namespace osmia::engine::parquet {
namespace {

/// A file stays open while the scan is in it or one of its row groups is being read.
struct PlannedFile {
  std::shared_ptr<const ParquetFile> contents;
  std::vector<ColumnPlan> columns;
};

class RowGroupMorsel final : public Morsel {
 public:
  RowGroupMorsel(std::shared_ptr<const PlannedFile> file, const RowGroup& group)
      : file_(std::move(file)), group_(group), cursors_(file_->columns.size()) {}

  size_t nextBatch() override {
    begin_ += count_;
    return count_ = std::min<uint64_t>(kBatchSize, group_.rowCount - begin_);
  }

  VectorPtr column(size_t index) override {
    const ColumnPlan& plan = file_->columns[index];
    Cursor& cursor = cursors_[index];
    try {
      if (!cursor.reader) cursor.reader.emplace(*file_->contents, group_, plan);
      cursor.reader->skip(begin_ - cursor.nextRow);
      cursor.nextRow = begin_ + count_;
      return cursor.reader->read(count_);
    } catch (const SqlError& error) {
      throw SqlError("cannot read the column `{}` of the Parquet file `{}`: {}", plan.source->name,
                     file_->contents->file->path(), error.what())
          .withHint(error.hint());
    }
  }

 private:
  struct Cursor {
    std::optional<ColumnReader> reader;
    uint64_t nextRow = 0;
  };

  std::shared_ptr<const PlannedFile> file_;
  const RowGroup& group_;
  std::vector<Cursor> cursors_;
  uint64_t begin_ = 0;
  size_t count_ = 0;
};

class ParquetSource final : public MorselSource {
 public:
  ParquetSource(std::vector<FileInfo> files, Schema table, ScanRequest request, ReadOptions options,
                const StatementContext& context)
      : files_(std::move(files)),
        table_(std::move(table)),
        request_(std::move(request)),
        options_(std::move(options)),
        context_(context) {}

  std::unique_ptr<Morsel> next() override {
    while (current_ || nextFile_ < files_.size()) {
      context_.checkCancelled();
      if (!current_) {
        open(files_[nextFile_++]);
        continue;
      }
      const std::vector<RowGroup>& groups = current_->contents->metadata.rowGroups;
      if (nextGroup_ == groups.size()) {
        context_.finishWork(std::exchange(unfinishedBytes_, 0));
        current_.reset();
        continue;
      }
      const uint64_t share = unfinishedBytes_ / (groups.size() - nextGroup_);
      context_.finishWork(share);
      unfinishedBytes_ -= share;
      const RowGroup& group = groups[nextGroup_++];
      if (mayMatch(group)) return std::make_unique<RowGroupMorsel>(current_, group);
    }
    return nullptr;
  }

 private:
  void open(const FileInfo& info) {
    if (info.size == 0) return;  // Hive leaves an empty file for a task without rows.
    auto contents = ParquetFile::open(context_.files(), info, options_);
    auto plans = namingFile(info.path, [&] { return planColumns(*contents, table_, request_.columns); });
    for (size_t i = 0; i < plans.size(); ++i) leaveOutUnusedFields(plans[i], request_.fieldUse(i));
    current_ = std::make_shared<PlannedFile>(PlannedFile{std::move(contents), std::move(plans)});
    nextGroup_ = 0;
    unfinishedBytes_ = info.size;
  }

  bool mayMatch(const RowGroup& group) const {
    return group.rowCount > 0 &&
           std::ranges::all_of(request_.filter->conditions(), [&](const ScanFilter::Condition& condition) {
             return condition.range.overlaps(
                 boundsOf(current_->contents->metadata, group, current_->columns[condition.column]));
           });
  }

  std::vector<FileInfo> files_;
  Schema table_;
  ScanRequest request_;
  ReadOptions options_;
  const StatementContext& context_;
  size_t nextFile_ = 0;
  std::shared_ptr<const PlannedFile> current_;
  size_t nextGroup_ = 0;
  uint64_t unfinishedBytes_ = 0;
};

}  // namespace

std::unique_ptr<MorselSource> scanFiles(std::vector<FileInfo> files, const Schema& schema, const ScanRequest& request,
                                        const ReadOptions& options, const StatementContext& context) {
  return std::make_unique<ParquetSource>(std::move(files), schema, request, options, context);
}

}  // namespace osmia::engine::parquet
