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

  RowChangeWriter(Table& table, std::string tableName, const RowIds& ids, Transaction& transaction,
                  const StatementContext& context);

  /// It, or its Append, throws if a row of the target comes twice.
  Append encode(const Batch& rows) override;
  void catchUp() override { newRows_->catchUp(); }
  void finish() override;

  /// The rows that were deleted, updated or inserted.
  uint64_t changedCount() const { return changes_.count; }

 private:
  /// Of one batch, or of all that were appended.
  struct Changes {
    RowsByPiece matched;
    RowsByPiece deleted;
    uint64_t count = 0;
  };

  void add(const Changes& more);
  [[noreturn]] void refuseSecondMatch() const;

  Table& table_;
  std::string tableName_;
  const RowIds& ids_;
  Transaction& transaction_;
  std::unique_ptr<TableWriter> newRows_;
  Changes changes_;
};

}  // namespace osmia::engine
