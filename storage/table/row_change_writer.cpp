#include "storage/table/row_change_writer.h"

#include "core/vector/reshape.h"

namespace osmia::engine {

RowChangeWriter::RowChangeWriter(Table& table, std::string tableName, const RowIds& ids, Transaction& transaction)
    : table_(table),
      tableName_(std::move(tableName)),
      ids_(ids),
      transaction_(transaction),
      newRows_(writeStoredTable(table, {}, transaction)) {}

RowWriter::Append RowChangeWriter::encode(const Batch& rows) {
  const VectorPtr actions = rows.columns[0];
  const VectorPtr ids = rows.columns[1];
  Selection written;
  for (uint32_t row = 0; row < rows.rowCount; ++row) {
    const auto action = static_cast<RowAction>(actions->values<int8_t>()[row]);
    if (action == RowAction::Update || action == RowAction::Insert) written.push_back(row);
  }
  Append appendNewRows;
  if (!written.empty()) {
    const Batch values{{rows.columns.begin() + kLeadingColumns, rows.columns.end()}, rows.rowCount};
    appendNewRows = newRows_->encode(written.size() == rows.rowCount ? values : take(values, written));
  }
  return [this, actions, ids, appendNewRows = std::move(appendNewRows)] {
    for (size_t row = 0; row < actions->size(); ++row) {
      const auto action = static_cast<RowAction>(actions->values<int8_t>()[row]);
      if (action != RowAction::Insert) note(ids->values<int64_t>()[row], action);
      changedCount_ += action != RowAction::None ? 1 : 0;
    }
    if (appendNewRows) appendNewRows();
  };
}

void RowChangeWriter::note(int64_t id, RowAction action) {
  if (!matched_[RowIds::pieceOf(id)].add(RowIds::rowOf(id))) {
    throw SqlError("a row of `{}` matches more than one row of the source", tableName_)
        .withHint("Keep one source row for each key, as with row_number() or GROUP BY.");
  }
  if (action != RowAction::None) deleted_[RowIds::pieceOf(id)].add(RowIds::rowOf(id));
}

/// Rows are deleted first, while each piece still has the place that it was scanned at.
void RowChangeWriter::finish() {
  deleteRows(std::move(deleted_), ids_, table_, transaction_);
  newRows_->finish();
}

}  // namespace osmia::engine
