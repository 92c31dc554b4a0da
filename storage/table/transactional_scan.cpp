#include "storage/table/transactional_scan.h"

#include <algorithm>
#include <charconv>

#include "core/base/once.h"
#include "core/io/path_text.h"
#include "core/vector/reshape.h"
#include "storage/formats/orc/bounds.h"
#include "storage/formats/orc/orc_scan.h"
#include "storage/table/transaction_events.h"

namespace osmia::engine {
namespace {

/// Appends the visible rows of a morsel's current batch, which has so many.
using SelectVisible = std::function<void(Morsel&, size_t rowCount, Selection& visible)>;

class VisibleRowsMorsel final : public Morsel {
 public:
  VisibleRowsMorsel(std::unique_ptr<Morsel> all, const SelectVisible& select) : all_(std::move(all)), select_(select) {}

  std::unique_ptr<Morsel> splitOffRest() override {
    std::unique_ptr<Morsel> rest = all_->splitOffRest();
    return rest ? std::make_unique<VisibleRowsMorsel>(std::move(rest), select_) : nullptr;
  }

  size_t nextBatch() override {
    visible_.clear();
    while (visible_.empty() && (rowCount_ = all_->nextBatch()) > 0) select_(*all_, rowCount_, visible_);
    return visible_.size();
  }

  VectorPtr column(size_t index) override {
    return visible_.size() == rowCount_ ? all_->column(index) : take(all_->column(index), visible_);
  }

 private:
  std::unique_ptr<Morsel> all_;
  const SelectVisible& select_;
  size_t rowCount_ = 0;
  Selection visible_;
};

class VisibleRowsFile final : public SplittableFile {
 public:
  VisibleRowsFile(std::unique_ptr<SplittableFile> all, SelectVisible select)
      : all_(std::move(all)), select_(std::move(select)) {}

  const File& file() const override { return all_->file(); }
  std::span<const uint64_t> partOffsets() const override { return all_->partOffsets(); }
  bool mayMatch(size_t part) const override { return all_->mayMatch(part); }
  std::vector<ByteRange> rangesOf(size_t part) const override { return all_->rangesOf(part); }
  std::unique_ptr<Morsel> read(size_t part, const File& bytes) const override {
    return std::make_unique<VisibleRowsMorsel>(all_->read(part, bytes), select_);
  }

 private:
  std::unique_ptr<SplittableFile> all_;
  SelectVisible select_;
};

/// Tells which rows of a sequence are deleted. It is quickest if they are asked for in ascending order.
class DeletedRowCursor {
 public:
  explicit DeletedRowCursor(std::span<const int64_t> deleted = {}) : deleted_(deleted), next_(deleted.begin()) {}

  bool isDeleted(int64_t number) {
    const bool isInPlace =
        (next_ == deleted_.end() || *next_ >= number) && (next_ == deleted_.begin() || *(next_ - 1) < number);
    if (!isInPlace) next_ = std::ranges::lower_bound(deleted_, number);
    return next_ != deleted_.end() && *next_ == number;
  }

 private:
  std::span<const int64_t> deleted_;
  /// The first that is not below the row that was last asked for.
  std::span<const int64_t>::iterator next_;
};

/// From a name such as `000003_0`, `000003_0_copy_2` or `bucket_00003`.
std::optional<int32_t> bucketOfFile(const FileInfo& file) {
  constexpr std::string_view kPrefix = "bucket_";
  std::string_view name = lastNameOf(file.path);
  if (name.starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
  int32_t bucket = 0;
  const auto [end, error] = std::from_chars(name.begin(), name.end(), bucket);
  return error == std::errc() && (end == name.end() || *end == '_') ? std::optional(bucket) : std::nullopt;
}

/// Before Hive 3, updates and deletes were events in the same deltas as inserts.
void checkHoldsOnlyInserts(const orc::OrcFile& file) {
  const ColumnBounds operations = orc::boundsInFile(file, planEventFields(file, {EventField::Operation})[0]);
  if (file.rowCount == 0 || (operations.greatest && operations.greatest->asInt64() == 0)) return;
  throw SqlError(ErrorClass::UnsupportedFeature,
                 "`{}` has updates or deletes in the transactional layout of Hive 2, which is not supported",
                 file.file->path())
      .withHint("Run a major compaction in Hive first.");
}

/// Opens the files of one partition, on any threads.
class PartitionOpener {
 public:
  PartitionOpener(TransactionalFiles files, ValidWriteIds validIds, const FormatSpec& format, Schema schema,
                  ScanRequest request, const StatementContext& context)
      : files_(std::move(files)),
        validIds_(std::move(validIds)),
        options_(format, context),
        schema_(std::move(schema)),
        request_(std::move(request)),
        context_(context) {
    for (const WrittenFiles& written : files_.inserts) {
      for (const FileInfo& file : written.files) known_[file.path].written = &written;
    }
  }

  std::unique_ptr<SplittableFile> open(const FileInfo& info) const {
    const WrittenFiles& written = *known_.at(info.path).written;
    const auto file = openWrittenFile(written, info, options_, context_);
    const bool hasEvents = holdsEvents(*file);
    if (hasEvents && written.isDelta) checkHoldsOnlyInserts(*file);
    const orc::FileColumn& root = file->schema.root;
    // The columns that decide which rows are visible follow those of the request.
    std::vector<orc::ColumnPlan> plans =
        orc::planColumns(*file, hasEvents ? root.children.back() : root, schema_, request_);
    SelectVisible select = hasEvents ? selectEvents(*file, plans) : selectPlainRows(written, info, plans);
    std::unique_ptr<SplittableFile> all = orc::openForScan(file, std::move(plans), request_.filter, context_);
    return select ? std::make_unique<VisibleRowsFile>(std::move(all), std::move(select)) : std::move(all);
  }

 private:
  struct KnownFile {
    const WrittenFiles* written = nullptr;
    Once<uint64_t> rowCount;
  };

  const DeleteEvents& deletedRows() const {
    return deleted_.get([&] { return DeleteEvents(files_.deletes, validIds_, options_, context_); });
  }

  /// Empty if all rows are visible.
  SelectVisible selectEvents(const orc::OrcFile& file, std::vector<orc::ColumnPlan>& plans) const {
    using enum EventField;
    const DeleteEvents& deleted = deletedRows();
    if (deleted.empty() && validIds_.containsAll()) return {};
    const size_t first = plans.size();
    std::ranges::move(planEventFields(file, {OriginalWriteId, Bucket, RowNumber, CurrentWriteId}),
                      std::back_inserter(plans));
    return [this, &deleted, first](Morsel& morsel, size_t rowCount, Selection& visible) {
      const std::array columns = {morsel.column(first), morsel.column(first + 1), morsel.column(first + 2),
                                  morsel.column(first + 3)};
      const Reader<int64_t> originalWriteIds(*columns[0]);
      const Reader<int64_t> buckets(*columns[1]);
      const Reader<int64_t> numbers(*columns[2]);
      const Reader<int64_t> currentWriteIds(*columns[3]);
      std::optional<RowSequence> sequence;
      DeletedRowCursor cursor;
      for (uint32_t row = 0; row < rowCount; ++row) {
        if (const RowSequence own{originalWriteIds[row], buckets[row]}; own != sequence) {
          sequence = own;
          cursor = DeletedRowCursor(deleted.in(own));
        }
        if (validIds_.contains(currentWriteIds[row]) && !cursor.isDeleted(numbers[row])) visible.push_back(row);
      }
    };
  }

  /// Plain rows get their ids from where they lie: the files of a bucket are one sequence, in the order of their paths.
  SelectVisible selectPlainRows(const WrittenFiles& written, const FileInfo& file,
                                std::vector<orc::ColumnPlan>& plans) const {
    if (!deletedRows().hasAnyOfWrite(written.writeId)) return {};
    const std::optional<int32_t> bucket = bucketOfFile(file);
    if (!bucket)
      throw SqlError("the name of `{}` does not tell its bucket, so its deleted rows cannot be found", file.path);
    constexpr int64_t kBucketPropertyVersion1 = 1 << 29;
    const int64_t property = kBucketPropertyVersion1 | int64_t{*bucket} << 16 | written.statementId;
    const std::span<const int64_t> deleted = deletedRows().in({written.writeId, property});
    if (deleted.empty()) return {};

    uint64_t rowsBefore = 0;
    for (const FileInfo& other : written.files) {
      if (other.path == file.path) break;
      if (bucketOfFile(other) != bucket) continue;
      rowsBefore += known_.at(other.path).rowCount.get([&] {
        return openWrittenFile(written, other, options_, context_)->rowCount;
      });
    }
    plans.push_back({.type = TypeKind::BigInt, .isRowNumber = true});
    return [deleted, rowsBefore, column = plans.size() - 1](Morsel& morsel, size_t rowCount, Selection& visible) {
      const VectorPtr numbersInFile = morsel.column(column);
      DeletedRowCursor cursor(deleted);
      for (uint32_t row = 0; row < rowCount; ++row) {
        if (!cursor.isDeleted(static_cast<int64_t>(rowsBefore) + numbersInFile->values<int64_t>()[row]))
          visible.push_back(row);
      }
    };
  }

  TransactionalFiles files_;
  ValidWriteIds validIds_;
  orc::ReadOptions options_;
  Schema schema_;
  ScanRequest request_;
  const StatementContext& context_;
  /// By path.
  std::map<std::string, KnownFile> known_;
  Once<DeleteEvents> deleted_;
};

}  // namespace

std::unique_ptr<MorselSource> scanTransactionalFiles(TransactionalFiles files, const ValidWriteIds& validIds,
                                                     const FormatSpec& format, const Schema& schema,
                                                     const ScanRequest& request, const StatementContext& context) {
  std::vector<FileInfo> inserted = files.insertedFiles();
  const auto opener = std::make_shared<PartitionOpener>(std::move(files), validIds, format, schema, request, context);
  return scanSplits(std::move(inserted), [opener](const FileInfo& file) { return opener->open(file); }, context);
}

}  // namespace osmia::engine
