#pragma once

#include "storage/table/deleted_rows.h"
#include "storage/table/row_action.h"
#include "storage/table/table_writer.h"

namespace osmia::engine {

/// The one sink of UPDATE, DELETE and MERGE. It takes rows of a RowAction as a TINYINT, the id of the target's row as a
/// BIGINT, which is NULL for an insert, and then the table's columns unless no action needs them.
class RowChangeWriter final : public RowWriter {
 public:
  static constexpr size_t kLeadingColumns = 2;

  RowChangeWriter(Table& table, std::string tableName, const RowIds& ids, Transaction& transaction);

  /// Its Append throws if a row of the target comes twice.
  Append encode(const Batch& rows) override;
  void finish() override;

  /// The rows that were deleted, updated or inserted.
  uint64_t changedCount() const { return changedCount_; }

 private:
  void note(int64_t id, RowAction action);

  Table& table_;
  std::string tableName_;
  const RowIds& ids_;
  Transaction& transaction_;
  std::unique_ptr<TableWriter> newRows_;
  RowsByPiece matched_;
  RowsByPiece deleted_;
  uint64_t changedCount_ = 0;
};

}  // namespace osmia::engine
