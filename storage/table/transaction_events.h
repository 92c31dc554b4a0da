#pragma once

#include "core/runtime/memory_pool.h"
#include "storage/formats/orc/column_plan.h"
#include "storage/table/transaction_folders.h"

// The files of a fully transactional table hold events. Each is a struct of an operation, the id of a row, the id of
// the write that made the event, and the row itself if the operation inserts it. An update is a delete and an insert.

namespace osmia::engine {

enum class EventField : uint8_t { Operation, OriginalWriteId, Bucket, RowNumber, CurrentWriteId, Row };

/// False for a file of plain rows, which LOAD DATA put there or which is older than the table's transactions.
bool holdsEvents(const orc::OrcFile& file);

/// Reads fields before the row, each as a BIGINT.
std::vector<orc::ColumnPlan> planEventFields(const orc::OrcFile& file, std::initializer_list<EventField> fields);

std::shared_ptr<const orc::OrcFile> openWrittenFile(const WrittenFiles& written, const FileInfo& file,
                                                    const orc::ReadOptions& options, const StatementContext& context);

/// The rows that one statement of one write put into one bucket. Its rows are numbered from 0.
struct RowSequence {
  int64_t writeId = 0;
  /// Hive's bucket property, which tells the statement as well.
  int64_t bucket = 0;

  auto operator<=>(const RowSequence&) const = default;
};

/// The rows of a partition that valid writes have deleted.
class DeleteEvents {
 public:
  DeleteEvents(const std::vector<WrittenFiles>& deletes, const ValidWriteIds& validIds, const orc::ReadOptions& options,
               const StatementContext& context);

  bool empty() const { return numbers_.empty(); }
  bool hasAnyOfWrite(int64_t writeId) const;
  /// Their numbers, in ascending order.
  std::span<const int64_t> in(const RowSequence& sequence) const;

 private:
  void add(const Batch& events, const ValidWriteIds& validIds);

  std::map<RowSequence, std::vector<int64_t>> numbers_;
  MemoryReservation memory_;
};

}  // namespace osmia::engine
