#include "storage/table/transaction_events.h"

#include <algorithm>

#include "core/io/path_text.h"
#include "storage/formats/orc/orc_scan.h"

namespace osmia::engine {
namespace {

constexpr std::array<std::string_view, 6> kEventFieldNames = {"operation", "originalTransaction", "bucket",
                                                              "rowId",     "currentTransaction",  "row"};

}  // namespace

bool holdsEvents(const orc::OrcFile& file) {
  const std::vector<orc::FileColumn>& fields = file.schema.root.children;
  return std::ranges::equal(fields, kEventFieldNames, equalsIgnoreCase, &orc::FileColumn::name) &&
         fields.back().kind == orc::ColumnKind::Struct;
}

std::vector<orc::ColumnPlan> planEventFields(const orc::OrcFile& file, std::initializer_list<EventField> fields) {
  Schema event;
  for (const std::string_view name : kEventFieldNames) event.push_back({std::string(name), TypeKind::BigInt});
  ScanRequest request;
  for (const EventField field : fields) request.columns.push_back(static_cast<size_t>(field));
  return orc::planColumns(file, file.schema.root, event, request);
}

std::shared_ptr<const orc::OrcFile> openWrittenFile(const WrittenFiles& written, const FileInfo& file,
                                                    const orc::ReadOptions& options, const StatementContext& context) {
  const auto flushedSize = written.unfinished.contains(file.path) ? std::optional(file.size) : std::nullopt;
  return orc::OrcFile::open(context.files(), file, options, flushedSize);
}

DeleteEvents::DeleteEvents(const std::vector<WrittenFiles>& deletes, const ValidWriteIds& validIds,
                           const orc::ReadOptions& options, const StatementContext& context)
    : memory_(context.memory()) {
  using enum EventField;
  const auto fields = {OriginalWriteId, Bucket, RowNumber, CurrentWriteId};
  for (const WrittenFiles& written : deletes) {
    const auto open = [&](const FileInfo& info) {
      const auto file = openWrittenFile(written, info, options, context);
      if (file->rowCount > 0 && !holdsEvents(*file))
        throw SqlError("`{}` does not hold the ids of deleted rows", info.path);
      return orc::openForScan(file, planEventFields(*file, fields), std::make_shared<ScanFilter>(), context);
    };
    for (const FileInfo& file : written.files) context.expectWork(file.size);
    const std::unique_ptr<MorselSource> source = scanSplits(written.files, open, context);
    while (const std::unique_ptr<Morsel> morsel = source->next()) {
      while (const std::optional<Batch> events = readBatch(*morsel, fields.size())) {
        context.checkCancelled();
        add(*events, validIds);
        if (memory_.bytes() > context.memory().budget().spillThreshold()) {
          throw SqlError("the ids of the rows that were deleted from `{}` do not fit in memory",
                         parentOf(parentOf(written.files[0].path)))
              .withHint("Run a major compaction in Hive, or raise the memory limit.");
        }
      }
    }
  }
  for (auto& [sequence, numbers] : numbers_) std::ranges::sort(numbers);
}

void DeleteEvents::add(const Batch& events, const ValidWriteIds& validIds) {
  const Reader<int64_t> originalWriteIds(*events.columns[0]);
  const Reader<int64_t> buckets(*events.columns[1]);
  const Reader<int64_t> numbers(*events.columns[2]);
  const Reader<int64_t> currentWriteIds(*events.columns[3]);
  for (size_t row = 0; row < events.rowCount; ++row) {
    if (validIds.contains(currentWriteIds[row]))
      numbers_[{originalWriteIds[row], buckets[row]}].push_back(numbers[row]);
  }
  memory_.resize(memory_.bytes() + events.rowCount * sizeof(int64_t));
}

bool DeleteEvents::hasAnyOfWrite(int64_t writeId) const {
  const auto first = numbers_.lower_bound({writeId, INT64_MIN});
  return first != numbers_.end() && first->first.writeId == writeId;
}

std::span<const int64_t> DeleteEvents::in(const RowSequence& sequence) const {
  const auto found = numbers_.find(sequence);
  return found == numbers_.end() ? std::span<const int64_t>() : found->second;
}

}  // namespace osmia::engine
